//go:build lab

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"al.essio.dev/pkg/shellescape"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"nodelift/internal/eviction"
	"nodelift/internal/finding"
	"nodelift/internal/lab"
	"nodelift/internal/version"
	"nodelift/internal/yamlmap"
)

// pastAllChecks is the kubelet's first line after its container manager has started, which makes the last checks:
// reservations against capacity, and their cgroups.
const pastAllChecks = "Eviction manager: starting control loop"

// kubeletCase is a start of the kubelet with fields added to kubeadm's configuration, and with flags.
type kubeletCase struct {
	fields, flags string
	// refusal is part of the kubelet's error, which shows that it stopped for this setting. Empty means it starts.
	refusal string
}

// Settings that are accepted share a start, since one refusal among them would show.
var kubeletCases = []kubeletCase{
	{},
	{flags: "eviction-hard=memory.available<300Mi eviction-soft=memory.available<100Mi eviction-soft-grace-period=memory.available=30s eviction-pressure-transition-period=60s"},
	{flags: "eviction-hard=memory.available<100m,,nodefs.available<0%,pid.available<1k,pid.available<2k eviction-max-pod-grace-period=-1 eviction-pressure-transition-period=-1s enforce-node-allocatable="},
	{fields: `{evictionHard: {imagefs.available: 100%, containerfs.available: 0.0%}, evictionSoft: {nodefs.available: 0%}, evictionSoftGracePeriod: {pid.available: 0s},
		evictionMinimumReclaim: {memory.available: "0", nodefs.available: 150%}, kubeReserved: {pid: "100", memory: 100m, cpu: "0"}, enforceNodeAllocatable: [none]}`},
	{fields: "{evictionHard: {memory.free: 1Gi}, systemReserved: {cpu: 100m}, systemReservedCgroup: /system, enforceNodeAllocatable: [pods, system-reserved]}", flags: "eviction-hard=memory.available<10%"},
	{fields: `{reservedSystemCPUs: "0", kubeReserved: {cpu: "64"}, evictionHard: {}}`},

	{flags: "eviction-hard=memory.available>100Mi", refusal: "malformed pair"},
	{flags: "eviction-hard=memory.available<=100Mi", refusal: "quantities must match"},
	{flags: "eviction-hard=memory.free<100Mi", refusal: "unsupported eviction signal"},
	{flags: "eviction-hard=memory.available<0", refusal: "must be positive"},
	{flags: "eviction-soft=memory.available<200Mi", refusal: "grace period must be specified"},
	{flags: "eviction-soft-grace-period=memory.available=30", refusal: "missing unit"},
	{flags: "eviction-minimum-reclaim=memory.available=0%", refusal: "must be positive"},
	{flags: "eviction-pressure-transition-period=60", refusal: "missing unit"},
	{flags: "eviction-max-pod-grace-period=30s", refusal: "invalid syntax"},
	{flags: "kube-reserved=memory=-1Mi", refusal: "cannot be negative"},
	{flags: "system-reserved=cpu=1001m", refusal: "invalid Node Allocatable"},
	{flags: "enforce-node-allocatable=pod", refusal: "Valid options"},
	{flags: "cgroups-per-qos=false", refusal: "cgroupsPerQOS"},
	{fields: "{evictionSoft: {memory.available: 200Mi}, evictionSoftGracePeriod: {memory.available: 1m}}", flags: "eviction-soft-grace-period=nodefs.available=1m", refusal: "grace period must be specified"},

	{fields: "evictionHard: {memory.available: 500MB}", refusal: "quantities must match"},
	{fields: "evictionHard: {nodefs.available: 101%}", refusal: "must be <= 100%"},
	{fields: "evictionHard: {nodefs.available: -1%}", refusal: "must be >= 0%"},
	{fields: "evictionHard: {nodefs.inodesFree: 1000}", flags: "eviction-hard=memory.available<100Mi", refusal: "cannot unmarshal number"},
	{fields: "evictionSoftGracePeriod: {memory.available: -1s}", refusal: "must be a positive value"},
	{fields: "evictionMinimumReclaim: {memory.available: -1Mi}", refusal: "negative eviction minimum reclaim"},
	{fields: "evictionPressureTransitionPeriod: 60", refusal: "cannot unmarshal number"},
	{fields: `evictionMaxPodGracePeriod: "30"`, refusal: "cannot unmarshal string"},
	{fields: "systemReserved: {storage: 1Gi}", refusal: "cannot reserve"},
	{fields: "kubeReserved: {memory: 10%}", refusal: "failed to parse quantity"},
	{fields: "kubeReserved: {ephemeral-storage: 1Ti}", refusal: "invalid Node Allocatable"},
	{fields: "enforceNodeAllocatable: [none, pods]", refusal: "additional enforcements"},
	{fields: "enforceNodeAllocatable: [pods, pods]", refusal: "duplicated enforcements"},
	{fields: "{enforceNodeAllocatable: [kube-reserved], kubeReserved: {cpu: 100m}}", refusal: "kubeReservedCgroup"},
	{fields: "{enforceNodeAllocatable: [system-reserved], systemReservedCgroup: /system.slice}", refusal: "not configured properly"},
	{fields: "{enforceNodeAllocatable: [kube-reserved], kubeReserved: {cpu: 100m}, kubeReservedCgroup: /system.slice/containerd.service}", refusal: "Failed to enforce Kube Reserved"},
	{fields: `{reservedSystemCPUs: "0", systemReservedCgroup: /system.slice}`, refusal: "can't use reservedSystemCPUs"},
}

// labWorker is a guest whose kubelet service is stopped, so that kubelets can be started by hand.
type labWorker struct {
	realCluster
	name, config string
	capacity     corev1.ResourceList
	cgroups      string
	starts       []kubeletStart
}

type kubeletStart struct {
	kubeletCase
	command string
	blocked bool
}

func (c realCluster) takeWorker(name string) *labWorker {
	w := &labWorker{realCluster: c, name: name}
	capacity, err := c.Kubectl(c.t.Context(), "get", "node", name, "-o", "jsonpath={.status.capacity}")
	if err == nil {
		err = json.Unmarshal([]byte(capacity), &w.capacity)
	}
	if err != nil {
		c.t.Fatal(err)
	}
	w.cgroups, w.config, _ = strings.Cut(c.on(name, "systemctl stop kubelet; find /sys/fs/cgroup -maxdepth 2 -type d -printf '/%P '; echo; cat /var/lib/kubelet/config.yaml"), "\n")
	return w
}

func (w *labWorker) read(k kubeletCase) (yamlmap.Map, eviction.Settings, eviction.Node) {
	config, err := yamlmap.Parse(w.config, "KubeletConfiguration")
	if err != nil {
		w.t.Fatal(err)
	}
	var fields yamlmap.Map
	if err := yaml.Unmarshal([]byte(strings.ReplaceAll(k.fields, "\t", " ")), &fields); err != nil {
		w.t.Fatal(err)
	}
	maps.Copy(config, fields)
	flags := map[string]string{}
	for flag := range strings.FieldsSeq(k.flags) {
		name, value, _ := strings.Cut(flag, "=")
		flags[name] = value
	}
	settings := eviction.FromKubeletConfiguration(config, flags)
	node := eviction.Node{Kubernetes: version.Of(lab.FromVersion), Capacity: w.capacity}
	for _, cgroup := range settings.Cgroups() {
		if !strings.Contains(w.cgroups, " "+cgroup+" ") {
			node.MissingCgroups = append(node.MissingCgroups, cgroup)
		}
	}
	return config, settings, node
}

// add queues a start, with nodelift's verdict on it. Without a kubeconfig and a server the kubelet starts sooner.
func (w *labWorker) add(k kubeletCase) {
	config, settings, node := w.read(k)
	arguments := []string{"try", config.String(), "--enable-server=false", "--healthz-port=0", "--anonymous-auth=true", "--authentication-token-webhook=false", "--authorization-mode=AlwaysAllow"}
	for flag := range strings.FieldsSeq(k.flags) {
		arguments = append(arguments, "--"+flag)
	}
	blocked := finding.Count(eviction.Judge(settings, node), finding.Blocker) > 0
	w.starts = append(w.starts, kubeletStart{k, shellescape.QuoteCommand(arguments), blocked})
}

// addLastByte reserves exactly what the evidence calls allocatable, and then one byte more.
func (w *labWorker) addLastByte() {
	const threshold = "evictionHard: {memory.available: 7.3%}\nenforceNodeAllocatable: [none]\n"
	_, settings, node := w.read(kubeletCase{fields: threshold})
	evidence := eviction.Judge(settings, node)[0].Evidence
	match := regexp.MustCompile(`(?m)^memory: .* allocatable (\d+) bytes$`).FindStringSubmatch(evidence)
	if match == nil {
		w.t.Fatalf("no allocatable memory in:\n%s", evidence)
	}
	allocatable, _ := strconv.Atoi(match[1])
	for excess, refusal := range []string{"", "invalid Node Allocatable"} {
		w.add(kubeletCase{fields: fmt.Sprintf("%skubeReserved: {memory: '%d'}", threshold, allocatable+excess), refusal: refusal})
	}
}

func (w *labWorker) addCorrected() {
	config, settings, node := w.read(kubeletCase{fields: `{evictionHard: {memory.available: 300MB, nodefs.inodesfree: 1000}, evictionSoft: {memory.available: 100m},
		evictionPressureTransitionPeriod: 60, evictionMaxPodGracePeriod: 30s, kubeReserved: {memory: 2Gi, cpu: 2}, enforceNodeAllocatable: [pods, kube-reserved]}`})
	corrected, _ := eviction.Correct(settings, node)
	corrected.WriteKubeletConfiguration(config)
	w.add(kubeletCase{fields: config.String()})
}

func (w *labWorker) run() error {
	const divider = "=== the kubelet has ended"
	script := []string{`mkfifo /run/case.log
try() {
	printf '%s' "$1" >/run/case.yaml; shift
	kubelet --config=/run/case.yaml "$@" >/run/case.log 2>&1 &
	timeout 60 sed '/` + pastAllChecks + `/q' </run/case.log
	kill -KILL $! 2>/dev/null; wait $! 2>/dev/null
	echo '` + divider + `'
}`}
	for _, start := range w.starts {
		script = append(script, start.command)
	}
	output, err := w.SSH(w.t.Context(), w.name, strings.Join(script, "\n"))
	logs := strings.Split(output, divider)
	if err != nil || len(logs) != len(w.starts)+1 {
		return fmt.Errorf("%s ran %d of %d kubelets: %w", w.name, len(logs)-1, len(w.starts), err)
	}
	for i, start := range w.starts {
		refused := !strings.Contains(logs[i], pastAllChecks)
		if refused != start.blocked || refused != (start.refusal != "") || !strings.Contains(logs[i], start.refusal) {
			w.t.Errorf("%+v: nodelift blocks: %t, the kubelet refuses: %t, ending with\n%s", start.kubeletCase, start.blocked, refused, logs[i][max(len(logs[i])-1200, 0):])
		}
	}
	w.t.Logf("%s: %d starts", w.name, len(w.starts))
	return nil
}

func TestEmulatedLabKubeletAgreesOnEvictionSettings(t *testing.T) {
	c := startLab(t)
	workers := []*labWorker{c.takeWorker("w1"), c.takeWorker("w2")}
	c.on("cp1", "systemctl stop kubelet; systemctl freeze kubepods.slice") // leaves both cores to the workers
	for i, k := range kubeletCases {
		workers[i%len(workers)].add(k)
	}
	workers[0].addCorrected()
	workers[1].addLastByte()
	var group errgroup.Group
	for _, w := range workers {
		group.Go(w.run)
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
}
