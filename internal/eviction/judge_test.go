package eviction

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/yaml"

	"nodelift/internal/finding"
	"nodelift/internal/version"
	"nodelift/internal/yamlmap"
)

const (
	inverted   = "warning: a soft eviction threshold is not above the hard one, so it never acts"
	partial    = "warning: a partial list of hard thresholds switches the other defaults off"
	short      = "warning: a short pressure transition period hides pressure"
	milli      = "warning: a size is in m, thousandths of a byte, where Mi was meant"
	unreserved = "warning: no memory is reserved for the system"
	sound      = "ok: eviction thresholds and reservations are sound"
	atDefaults = "ok: eviction is at the kubelet's defaults"
)

func nodeAt(minor int) Node {
	return Node{Kubernetes: version.New(1, minor), Capacity: corev1.ResourceList{
		"cpu": resource.MustParse("4"), "memory": resource.MustParse("16Gi"), "ephemeral-storage": resource.MustParse("100Gi"),
	}}
}

func document(text string) yamlmap.Map {
	m := yamlmap.Map{}
	if err := yaml.Unmarshal([]byte(text), &m); err != nil {
		panic(err)
	}
	return m
}

func arguments(entries string) Settings {
	return FromArguments(document("kubeletArguments: {" + entries + "}"))
}

func fields(entries string) Settings {
	return FromKubeletConfiguration(document("{"+entries+"}"), nil)
}

func verdicts(findings []finding.Finding) (lines []string) {
	for _, f := range findings {
		lines = append(lines, string(f.Severity)+": "+f.Summary)
	}
	return lines
}

func same(t *testing.T, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func TestHardAboveSoftIsExplainedInBytesAndSwapped(t *testing.T) {
	findings := Judge(arguments(`eviction-hard: [memory.available<1Gi], eviction-soft: [memory.available<100Mi],
 eviction-soft-grace-period: [memory.available=30s], system-reserved: ["cpu=500m,memory=1Gi"]`), nodeAt(9))

	same(t, []string{inverted, partial}, verdicts(findings))
	same(t, `memory.available: soft 100Mi (104857600 bytes), hard 1Gi (1073741824 bytes). Pods are killed without grace before the soft threshold is reached.
memory: capacity 17179869184 bytes - kube-reserved 0 bytes - system-reserved 1073741824 bytes - hard threshold 1073741824 bytes = allocatable 15032385536 bytes
cpu: capacity 4000m - kube-reserved 0m - system-reserved 500m = allocatable 3500m
ephemeral-storage: capacity 107374182400 bytes - kube-reserved 0 bytes - system-reserved 0 bytes - hard threshold 0 bytes = allocatable 107374182400 bytes
hard: memory.available<1Gi (1073741824 bytes)
soft: memory.available<100Mi (104857600 bytes)`, findings[0].Evidence)
	same(t, `Give the kubelet these settings:
eviction-hard: ["imagefs.available<15%,memory.available<100Mi,nodefs.available<10%,nodefs.inodesFree<5%"]
eviction-soft: ["memory.available<1Gi"]`, findings[0].Remedy)
}

func TestRightOrderWithAMinuteOfTransition(t *testing.T) {
	findings := Judge(arguments(`eviction-hard: [memory.available<100Mi], eviction-soft: [memory.available<1Gi],
 eviction-soft-grace-period: [memory.available=30s], eviction-pressure-transition-period: [60s]`), nodeAt(9))

	same(t, []string{partial, short, unreserved}, verdicts(findings))
	same(t, `Give the kubelet these settings:
eviction-hard: ["imagefs.available<15%,memory.available<100Mi,nodefs.available<10%,nodefs.inodesFree<5%"]
eviction-pressure-transition-period: ["5m"]`, findings[1].Remedy)
	same(t, "Reserve what the host uses without pods. To start from:\n"+`system-reserved: ["cpu=250m,memory=1024Mi"]`, findings[2].Remedy)
}

func TestWarnings(t *testing.T) {
	const (
		reserved = "kubeReserved: {memory: 1Gi}, "
		grace    = reserved + "evictionSoftGracePeriod: {memory.available: 1m, imagefs.available: 1m}, "
		merged   = "mergeDefaultEvictionSettings: true, "
	)
	for name, c := range map[string]struct {
		settings Settings
		minor    int
		want     []string
	}{
		"kubeadm's zero values":        {fields("evictionPressureTransitionPeriod: 0s, evictionMaxPodGracePeriod: 0, kubeReservedCgroup: ''"), 32, []string{atDefaults}},
		"no settings at all":           {Settings{}, 32, []string{atDefaults}},
		"zero as a flag is zero":       {FromKubeletConfiguration(nil, map[string]string{transition.flag: "0s"}), 32, []string{short}},
		"OpenShift as installed":       {arguments(""), 11, []string{unreserved}},
		"only CPU reserved":            {arguments("kube-reserved: [cpu=1]"), 11, []string{unreserved}},
		"OpenShift with a reservation": {arguments("kube-reserved: [memory=1Gi]"), 11, []string{sound}},
		"tuned without reserving":      {fields(merged + "evictionHard: {memory.available: 1Gi}"), 33, []string{unreserved}},
		"only the disk tuned":          {fields(merged + "evictionHard: {nodefs.available: 5%}"), 33, []string{sound}},
		"merging before it exists":     {fields(merged + "evictionHard: {memory.available: 100Mi}"), 32, []string{partial}},
		"merging under a flag":         {FromKubeletConfiguration(document("{"+merged+"}"), map[string]string{hard.flag: "memory.available<100Mi"}), 33, []string{partial}},
		"an empty list":                {fields(reserved + "evictionHard: {}"), 32, []string{partial}},
		"switched off on purpose":      {fields(merged + "evictionHard: {nodefs.available: 0%}"), 33, []string{sound}},
		"memory was all in 1.6":        {arguments("kube-reserved: [memory=1Gi], eviction-hard: [memory.available<1Gi]"), 6, []string{sound}},
		"soft equal to the default":    {fields(grace + "evictionSoft: {memory.available: 100Mi}"), 32, []string{inverted}},
		"5% of 16Gi is under 1Gi":      {fields(merged + grace + "evictionSoft: {memory.available: 5%}, evictionHard: {memory.available: 1Gi}"), 33, []string{inverted}},
		"7% of 16Gi is over 1Gi":       {fields(merged + grace + "evictionSoft: {memory.available: 7%}, evictionHard: {memory.available: 1Gi}"), 33, []string{sound}},
		"percentages of any capacity":  {fields(grace + "evictionSoft: {imagefs.available: 10%}"), 32, []string{inverted}},
		"a size of unknown capacity":   {fields(grace + "evictionSoft: {imagefs.available: 1Ki}"), 32, []string{sound}},
		"m for Mi":                     {fields("kubeReserved: {memory: 100m, cpu: 100m}"), 32, []string{milli}},
		"m that would not fit as Mi":   {fields("kubeReserved: {memory: 90000m}"), 32, []string{milli}},
		"m that is meant":              {fields("kubeReserved: {memory: 1288490188800m}"), 32, []string{sound}},
		"items merge from 1.9":         {arguments("kube-reserved: [memory=1Gi], eviction-minimum-reclaim: [memory.available=1Mi, nodefs.available=1Gi]"), 9, []string{sound}},
		"items do not merge before":    {arguments("kube-reserved: [memory=1Gi], eviction-minimum-reclaim: [memory.available=1Mi, nodefs.available=1Gi]"), 8, []string{"warning: this kubelet reads only the last item of an eviction list"}},
		"1.7 starts with nothing left": {arguments("kube-reserved: [memory=17Gi]"), 7, []string{"warning: more is set aside than the node has, so no pod fits"}},
	} {
		t.Run(name, func(t *testing.T) { same(t, c.want, verdicts(Judge(c.settings, nodeAt(c.minor)))) })
	}
}

func TestRefusalsByVersion(t *testing.T) {
	always, never := span{}, span{first: 99}
	const enforcing = "kube-reserved: [cpu=1], kube-reserved-cgroup: [/kube.slice], enforce-node-allocatable: "
	for written, refused := range map[string]span{
		`eviction-hard: [""]`:                                          never,
		"eviction-hard: [memory.available>1Gi]":                        always,
		"eviction-hard: [memory.available<=1Gi]":                       always,
		"eviction-hard: [memory.available<1GB]":                        always,
		"eviction-hard: [memory.available<1e-999999999]":               always,
		"eviction-hard: [memory.available<0]":                          always,
		"eviction-hard: [memory.free<1Gi]":                             always,
		"eviction-hard: memory.available<1Gi":                          always,
		"eviction-hard: [imagefs.available<0%]":                        {last: 9},
		"eviction-hard: [imagefs.available<101%]":                      {first: 21},
		"eviction-hard: [pid.available<5%]":                            {last: 13},
		"eviction-hard: [containerfs.available<5%]":                    {last: 28},
		`eviction-hard: ["memory.available<1Gi,memory.available<2Gi"]`: {last: 8},
		`eviction-hard: ["memory.available<1Gi, nodefs.available<5%"]`: {last: 8},
		`eviction-hard: ["memory.available<1Gi,"]`:                     {last: 8},
		"eviction-hard: [bogus, memory.available<1Gi]":                 {first: 9},
		"eviction-soft: [memory.available<1Gi]":                        always,
		"eviction-soft: [memory.available<100%]":                       {last: 9},
		"eviction-soft-grace-period: [memory.available=-1s]":           always,
		`eviction-minimum-reclaim: [memory.available=0]`:               never,
		"eviction-minimum-reclaim: [memory.available=0%]":              always,
		`eviction-pressure-transition-period: ["60", 5m]`:              always,
		"eviction-max-pod-grace-period: [180]":                         always,
		`eviction-max-pod-grace-period: ["180"]`:                       never,
		"eviction-max-pod-grace-period: [30s]":                         always,
		"kube-reserved: [memory=-1]":                                   always,
		"kube-reserved: [memory=5%]":                                   always,
		"kube-reserved: [ephemeral-storage=1Gi]":                       {last: 7},
		"kube-reserved: [memory=16284Mi]":                              never,
		"kube-reserved: [memory=16285Mi]":                              {first: 8},
		"kube-reserved: [cpu=3900m], system-reserved: [cpu=100m]":      never,
		"kube-reserved: [cpu=3900m], system-reserved: [cpu=101m]":      {first: 8},
		"reserved-cpus: [0-4]":                                         always,
		"reserved-cpus: [0-999999999999]":                              always,
		"reserved-cpus: [0-1], kube-reserved-cgroup: [/kube.slice]":    always,
		`cgroups-per-qos: ["false"]`:                                   {first: 7},
		`cgroups-per-qos: ["false"], enforce-node-allocatable: [""]`:   never,
		`cgroups-per-qos: ["false"], enforce-node-allocatable: [none]`: {last: 30},
		"enforce-node-allocatable: [none]":                             {last: 9},
		"enforce-node-allocatable: [none, pods]":                       always,
		"enforce-node-allocatable: [pods, pods]":                       {first: 31},
		"enforce-node-allocatable: [kube-reserved]":                    always,
		enforcing + "[kube-reserved]":                                  never,
		enforcing + "[kube-reserved-compressible]":                     {last: 31},
		enforcing + "[kube-reserved, kube-reserved-compressible]":      always,

		`kube-reserved: [memory=16Gi], experimental-allocatable-ignore-eviction: ["true"]`: never,
	} {
		for minor := 6; minor <= 36; minor++ {
			findings := Judge(arguments(written), nodeAt(minor))
			if blocked := finding.Count(findings, finding.Blocker) > 0; blocked != nodeAt(minor).in(refused) {
				t.Errorf("%s on 1.%d: %q", written, minor, verdicts(findings))
			}
		}
	}
}

func TestEnforcedCgroupMustExist(t *testing.T) {
	const enforcing = "kubeReserved: {cpu: 100m}, systemReservedCgroup: /unenforced, enforceNodeAllocatable: [pods, kube-reserved], "
	for written, want := range map[string]string{
		"kubeReservedCgroup: /system.slice/kubelet.service":                        "/system.slice/kubelet.service",
		"kubeReservedCgroup: /system.slice/kubelet.service, cgroupDriver: systemd": "/kubelet.service.slice",
		"kubeReservedCgroup: /kube, cgroupDriver: systemd":                         "/kube.slice",
		"kubeReservedCgroup: a-b.slice, cgroupDriver: systemd":                     "/a.slice/a-b.slice",
	} {
		settings, node := fields(enforcing+written), nodeAt(32)
		same(t, []string{want}, settings.Cgroups())
		same(t, []string{sound}, verdicts(Judge(settings, node)))

		node.MissingCgroups = settings.Cgroups()
		findings := Judge(settings, node)
		same(t, []string{"blocker: the kubelet would refuse enforceNodeAllocatable"}, verdicts(findings))
		if !strings.Contains(findings[0].Evidence, want+", which does not exist") || !strings.HasSuffix(findings[0].Remedy, `enforceNodeAllocatable: ["pods"]`) {
			t.Errorf("%+v", findings[0])
		}
	}
}

func TestHugePagesComeOffAllocatable(t *testing.T) {
	node := nodeAt(32)
	node.Capacity["hugepages-1Gi"] = resource.MustParse("2Gi")
	if evidence := Judge(Settings{}, node)[0].Evidence; !strings.Contains(evidence, "huge pages 2147483648 bytes = allocatable 14927527936 bytes") {
		t.Error(evidence)
	}
}
