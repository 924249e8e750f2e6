package preflight_test

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"nodelift/internal/facts"
	"nodelift/internal/finding"
	"nodelift/internal/kube"
	"nodelift/internal/preflight"
	"nodelift/internal/version"
)

const (
	ok      = finding.OK
	planned = finding.Planned
	warning = finding.Warning
	blocker = finding.Blocker
)

var errRefused = errors.New("connection refused")

func TestAHealthyClusterPassesEveryCheck(t *testing.T) {
	for minor := 25; minor <= 38; minor++ {
		for _, f := range preflight.All(healthy(t, minor, 2).Input) {
			if f.Severity != ok && f.Check != "version" {
				t.Errorf("to 1.%d: %+v", minor, f)
			}
		}
	}
}

// change is one departure from the healthy cluster, and the worst that a check then has to say.
type change struct {
	name string
	// to is the target's minor, by default 33.
	to       int
	make     func(c cluster)
	severity finding.Severity
	says     string
}

func expect(t *testing.T, check string, changes []change) {
	for _, tc := range changes {
		t.Run(tc.name, func(t *testing.T) {
			c := healthy(t, cmp.Or(tc.to, 33), 2)
			tc.make(c)
			worst := finding.WorstFirst(slices.DeleteFunc(preflight.All(c.Input), func(f finding.Finding) bool { return f.Check != check }))[0]
			if worst.Severity != tc.severity || !strings.Contains(worst.Summary+"\n"+worst.Evidence+"\n"+worst.Remedy, tc.says) {
				t.Errorf("want %s with %q, got %+v", tc.severity, tc.says, worst)
			}
		})
	}
}

func onWorker(probe, text string) func(cluster) {
	return func(c cluster) { answer(c.worker, probe, text) }
}

func TestSettingsThatTheTargetRejectsOrLoses(t *testing.T) {
	const apiServer, pause = manifests + "kube-apiserver.yaml", `KUBELET_EXTRA_ARGS="--pod-infra-container-image=pause:3.10"`
	encryption := func(c cluster) { answer(c.cp, apiServer, "    - --encryption-provider-config=/etc/keys.yaml\n") }
	expect(t, "node-config", []change{
		{"a removed kubelet flag", 25, onWorker(kubeadmFlags, `KUBELET_KUBEADM_ARGS="--network-plugin=cni"`), blocker, kubeadmFlags + ": --network-plugin is removed in 1.24"},
		{"one in a drop-in", 27, onWorker("flags", "Environment=EXTRA=--container-runtime=remote"), blocker, "drop-in"},
		{"one that a later release removes", 26, onWorker("flags", "Environment=EXTRA=--container-runtime=remote"), ok, ""},
		{"one in a comment", 25, onWorker(kubeadmFlags, "# --network-plugin=cni"), ok, ""},
		{"one that kubeadm removes itself", 35, onWorker(kubeadmFlags, pause), ok, ""},
		{"the same where kubeadm does not look", 35, onWorker("/etc/default/kubelet", pause), blocker, "/etc/default/kubelet"},
		{"a removed gate of the kubelet", 0, onWorker(configPath, kubeletConfig+"featureGates: {CPUManager: true}"), blocker, "CPUManager is removed in 1.33"},
		{"a locked gate at the other value", 34, onWorker(kubeadmFlags, "--feature-gates=A=true,NodeSwap=false --feature-gates=B=true"), blocker, "NodeSwap is locked to true"},
		{"a locked gate at its value", 34, onWorker(kubeadmFlags, "--feature-gates=NodeSwap=true"), ok, ""},
		{"a removed gate in a mapping of extraArgs", 25, func(c cluster) {
			c.setClusterConfiguration("apiServer: {extraArgs: {feature-gates: BlockVolume=true}}")
		}, blocker, "kubeadm-config: the feature gate BlockVolume is removed in 1.21"},
		{"a removed flag in a list of them", 0, func(c cluster) {
			c.setClusterConfiguration("apiServer: {extraArgs: [{name: cloud-provider, value: external}]}")
		}, blocker, "--cloud-provider"},
		{"a flag that only another component has lost", 0, func(c cluster) {
			c.setClusterConfiguration("controllerManager: {extraArgs: [{name: cloud-provider, value: external}]}")
		}, ok, ""},
		{"a removed gate in a manifest", 25, func(c cluster) { answer(c.cp, apiServer, "- --feature-gates=BlockVolume=true") }, blocker, apiServer + ": the feature gate BlockVolume"},
		{"a flag added to a manifest", 0, encryption, blocker, "--encryption-provider-config"},
		{"a value changed in a manifest", 0, func(c cluster) { answer(c.cp, apiServer, "- --authorization-mode=Node,RBAC,Webhook") }, blocker, "--authorization-mode"},
		{"a flag that the ConfigMap has too", 0, func(c cluster) {
			encryption(c)
			c.setClusterConfiguration("apiServer: {extraArgs: {encryption-provider-config: /etc/keys.yaml}}")
		}, ok, ""},
		{"a kubelet's own setting", 0, onWorker(configPath, kubeletConfig+"maxPods: 250"), planned, "maxPods: 250"},
		{"an edited file of a package", 0, onWorker("edited", "/etc/default/kubelet\n"), planned, "/etc/default/kubelet"},
		{"a backup beside the manifests", 0, func(c cluster) { answer(c.cp, "static-pods", manifests+"kube-controller-manager.yaml.bak\n") }, blocker, ".yaml.bak"},
	})
}

func TestTheSchedulersConfigurationFile(t *testing.T) {
	at := func(apiVersion string) func(cluster) {
		return func(c cluster) {
			answer(c.cp, manifests+"kube-scheduler.yaml", "- --config=/etc/scheduler.yaml")
			answer(c.cp, "scheduler-config", apiVersion)
		}
	}
	expect(t, "scheduler-policy", []change{
		{"long removed", 25, at("kubescheduler.config.k8s.io/v1beta1\n"), blocker, "Convert it to kubescheduler.config.k8s.io/v1beta2."},
		{"removed by the target", 29, at("kubescheduler.config.k8s.io/v1beta3\n"), blocker, "Convert it to kubescheduler.config.k8s.io/v1."},
		{"still accepted", 28, at("kubescheduler.config.k8s.io/v1beta3\n"), ok, ""},
		{"unreadable", 0, at(""), warning, "not checked"},
	})
}

func TestCertificates(t *testing.T) {
	lasting := func(from, until time.Duration) facts.Certificate {
		return facts.Certificate{NotBefore: now.Add(from), NotAfter: now.Add(until), Authority: true}
	}
	with := func(list ...facts.Certificate) func(cluster) {
		return func(c cluster) { c.cp.Details.Certificates[0].List = list }
	}
	expect(t, "certificates", []change{
		{"valid for 90 days", 0, with(lasting(0, 90*day)), ok, "2030-08-30"},
		{"near its end", 0, with(lasting(-350*day, 15*day)), warning, "2030-06-16"},
		{"short-lived, and not due to rotate", 0, with(lasting(-day, 6*day)), ok, ""},
		{"expired", 0, with(lasting(-366*day, -day)), blocker, "until 2030-05-31"},
		{"not yet valid", 0, with(lasting(day, 90*day)), blocker, "from 2030-06-02"},
		{"a retired authority in a bundle", 0, with(lasting(-900*day, -day), lasting(-day, 900*day)), ok, ""},
		{"expired, and the API down with it", 0, func(c cluster) {
			with(lasting(-366*day, -day))(c)
			c.API, c.APIErr = nil, errRefused
			for _, h := range c.Hosts {
				h.Node = nil
			}
		}, blocker, "/pki/server.crt"},
		{"missing", 0, func(c cluster) { c.cp.Details.Certificates[0].Missing = true }, blocker, "does not exist"},
		{"unreadable", 0, func(c cluster) { c.cp.Details = &facts.Details{Err: errRefused} }, warning, "not checked"},
	})
}

func TestClock(t *testing.T) {
	off := func(lead, margin time.Duration) func(cluster) {
		return func(c cluster) { c.worker.Details.Clock = &facts.Clock{Lead: lead, Margin: margin} }
	}
	expect(t, "clock", []change{
		{"behind", 0, off(-time.Minute, 0), warning, "behind"},
		{"within what a slow link explains", 0, off(8*time.Second, 4*time.Second), ok, ""},
		{"too slow to tell", 0, off(0, time.Minute), warning, "not checked"},
		{"only the operator's is wrong", 0, func(c cluster) {
			c.API.ClockLead = time.Hour
			for _, h := range c.Hosts {
				h.Details.Clock.Lead = time.Hour
			}
		}, ok, ""},
	})
}

func TestWhatAHostMustHave(t *testing.T) {
	oldRuntime := func(c cluster) { c.worker.Node.Status.NodeInfo.ContainerRuntimeVersion = "containerd://1.5.9" }
	expect(t, "requirements", []change{
		{"containerd without CRI v1", 26, oldRuntime, blocker, "containerd 1.6"},
		{"the same before that matters", 25, oldRuntime, ok, ""},
		{"cgroup v1", 35, onWorker("cgroups", "tmpfs\n"), blocker, "cgroup v1"},
		{"cgroup v1 before it is refused", 34, onWorker("cgroups", "tmpfs\n"), ok, ""},
	})
	expect(t, "disk", []change{
		{"no inodes", 0, func(c cluster) { c.worker.Machine.Disks[0].FreeInodes = 12 }, blocker, "inodes"},
		{"inodes made as needed", 0, func(c cluster) { c.worker.Machine.Disks[0] = facts.Disk{Free: 50 << 30} }, ok, ""},
	})
	expect(t, "packages", []change{
		{"a held lock", 0, func(c cluster) { c.worker.Machine.PackageLock = "812 unattended-upgr" }, warning, "812 unattended-upgr"},
		{"a frozen repository", 0, func(c cluster) { c.worker.Offers["kubelet"] = []string{"1.32.3-1.1"} }, blocker, "no kubelet for 1.33.4"},
		{"some other source is broken", 0, func(c cluster) { c.worker.OffersErr = errRefused }, ok, ""},
	})
	expect(t, "images", []change{
		{"absent", 0, func(c cluster) { c.cp.Images = []facts.Image{{Name: "kube-scheduler", Absent: true}} }, blocker, "kube-scheduler"},
		{"a registry that wants credentials", 0, func(c cluster) { c.cp.Images = []facts.Image{{Reply: "error: 401"}} }, warning, "not checked"},
	})
	expect(t, "eviction", []change{
		{"one hard threshold alone", 0, onWorker(configPath, kubeletConfig+"evictionHard: {memory.available: 500Mi}"), warning, "nodefs.available"},
		{"a reservation larger than the host", 0, onWorker(configPath, kubeletConfig+"kubeReserved: {memory: 64Gi}"), blocker, ""},
	})
}

func TestEtcd(t *testing.T) {
	oneDown := func(c cluster) { c.Etcd.Members[2].Err = errRefused }
	expect(t, "etcd", []change{
		{"one of three down", 0, oneDown, blocker, "etcd lacks etcd3"},
		{"one of five down", 0, func(c cluster) { c.Etcd.Members = append(c.Etcd.Members, c.Etcd.Members[:2]...); oneDown(c) }, warning, "etcd3"},
		{"one down, in a run that restarts no member", 0, func(c cluster) { oneDown(c); c.cp.Selected = false }, warning, "etcd3"},
		{"a learner down", 0, func(c cluster) { oneDown(c); c.Etcd.Members[2].Learner = true }, ok, ""},
		{"no leader", 0, func(c cluster) { c.Etcd.Members[0].Leader, c.Etcd.Members[1].Leader = 0, 0 }, blocker, "has no leader"},
		{"an alarm", 0, func(c cluster) { c.Etcd.Members[1].Alarms = []string{"NOSPACE"} }, blocker, "etcd2 has the alarm NOSPACE"},
		{"too old for its next minor", 34, func(c cluster) { c.Etcd.Members[0].Version = version.Of("3.5.21") }, warning, "3.5.26"},
		{"out of reach", 0, func(c cluster) { c.Etcd, c.EtcdErr = nil, errRefused }, blocker, "not checked"},
	})
}

func TestTheClusterAsAWhole(t *testing.T) {
	expect(t, "api-servers", []change{{"one is down", 0, func(c cluster) { c.cp.Server.Err = errRefused }, blocker, "on cp"}})
	kubelet := func(at string) func(cluster) {
		return func(c cluster) { c.worker.Selected, c.worker.Node.Status.NodeInfo.KubeletVersion = false, at }
	}
	expect(t, "version-skew", []change{
		{"a kubelet left four behind", 0, kubelet("v1.29.0"), blocker, "w1 (1.29)"},
		{"three behind", 0, kubelet("v1.30.0"), ok, ""},
		{"two behind, for an older kubeadm", 28, kubelet("v1.26.0"), blocker, "--to 1.27"},
		{"a kubelet ahead", 0, kubelet("v1.33.0"), warning, "newer"},
		{"servers two apart", 0, func(c cluster) { c.cp.Server.Version = version.Of("1.34.0") }, warning, "apart"},
	})
	requested := func(c cluster) {
		c.cp.Server.Deprecated = []kube.DeprecatedAPI{{Name: "v1/endpoints"}, {Name: "flowcontrol/v1beta3/flowschemas", RemovedIn: version.New(1, 32)}}
	}
	expect(t, "removed-apis", []change{
		{"removed by the target", 32, requested, warning, "flowschemas"},
		{"removed later, or never", 31, requested, ok, ""},
		{"no metrics", 0, func(c cluster) { c.cp.Server.DeprecatedErr = errRefused }, warning, "not checked"},
	})
	pressure := func(c cluster) {
		c.worker.Node.Status.Conditions[1] = corev1.NodeCondition{Type: corev1.NodeDiskPressure, Status: corev1.ConditionTrue}
	}
	expect(t, "node", []change{{"disk pressure", 0, pressure, warning, "DiskPressure"}})
	expect(t, "other-nodes", []change{
		{"outside the run", 0, func(c cluster) { pressure(c); c.worker.Selected, c.worker.Node.Spec.Unschedulable = false, true }, warning, "w1 (cordoned, DiskPressure)"},
	})
}
