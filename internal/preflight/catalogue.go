package preflight

import (
	"slices"

	"nodelift/internal/facts"
	"nodelift/internal/finding"
)

// Check is one check: what runs, and what `nodelift explain` and the manual say about it.
type Check struct {
	ID               string
	Looks, Why, Mend string
	// Essential marks a check without which no sound plan can be made. It cannot be ignored.
	Essential bool

	// Exactly one of these is set.
	onHost    func(in *Input, h *facts.Host) []finding.Finding
	onCluster func(in *Input) []finding.Finding
	// withoutAPI marks a host check that works while the API is down, and may tell why it is.
	withoutAPI bool
	// needsTarget marks a host check that means nothing for a target that cannot be reached.
	needsTarget bool
	// awaits, if set, reports whether slow facts that the check needs have yet to arrive.
	awaits func(in *Input, h *facts.Host) bool
}

// PerHost reports whether the check gives findings for each host, and not for the cluster.
func (c Check) PerHost() bool { return c.onHost != nil }

// Scope is "each host" or "the cluster".
func (c Check) Scope() string {
	if c.PerHost() {
		return "each host"
	}
	return "the cluster"
}

// Checks returns every check, in the order in which they run.
func Checks() []Check { return slices.Concat(clusterChecks, hostChecks) }

// The ids of the checks that other code refers to.
const (
	sshCheck       = "ssh"
	nodeCheck      = "node"
	SwapCheck      = "swap"
	SchedulerCheck = "scheduler-policy"
	EvictionCheck  = "eviction"
	PressureCheck  = "memory-pressure"
	EtcdCheck      = "etcd"
)

var clusterChecks = []Check{
	{
		ID: "inventory", onCluster: checkInventory,
		Looks: "The inventory's groups, and Nodes that no inventory host stands for.",
		Why:   "A Node that the inventory lacks stays at its old version.",
		Mend:  "Add the host to the inventory, or delete a Node whose machine is gone. `nodelift inventory` shows the roles.",
	},
	{
		ID: "api", onCluster: checkAPI, Essential: true,
		Looks: "That the cluster's API answers and can be listed.",
		Why:   "Every cordon, drain and proof goes through it.",
		Mend:  "Bring the API back, or pass `--kubeconfig`. Expired certificates show under `certificates`.",
	},
	{
		ID: "api-servers", onCluster: checkAPIServers,
		Looks: "The health of each control-plane host's own API server.",
		Why:   "The cluster's address hides a server that is down, and restarting another may then leave none.",
		Mend:  "Read that server's log on its host, and bring it back first.",
	},
	{
		ID: EtcdCheck, onCluster: checkEtcd,
		Looks: "Each member's state, the leader, the alarms, and the version that the target's etcd upgrades from.",
		Why:   "With one of three members down, a restart of another loses the quorum. Under an alarm, etcd refuses writes.",
		Mend:  "Bring the member back or remove it. For NOSPACE: compact, defragment, then `etcdctl alarm disarm`.",
	},
	{
		ID: "upgrade-path", onCluster: checkPath, Essential: true,
		Looks: "The way from the present version to the target, the inventory's version pins, and any unfinished upgrade.",
		Why:   "A control plane can neither skip a release nor go back.",
		Mend:  "Give the `--to` that the finding names.",
	},
	{
		ID: "version-skew", onCluster: checkSkew,
		Looks: "The versions of all API servers and all kubelets, now and once the control plane is at the target.",
		Why:   "A kubelet may not be newer than an API server, nor too far behind one. kubeadm refuses the latter.",
		Mend:  "Upgrade the lagging nodes to the control plane's present version first.",
	},
	{
		ID: "removed-apis", onCluster: checkRemovedAPIs,
		Looks: "Requests for APIs that the target removes, as each API server has counted them since its start (Kubernetes 1.19 on).",
		Why:   "Whatever makes those requests gets 404 after the upgrade.",
		Mend:  "Find the caller in the audit log, by the annotation `k8s.io/removed-release`, and update it.",
	},
	{
		ID: "other-nodes", onCluster: checkOtherNodes,
		Looks: "Workers outside this run that are not Ready, cordoned or under pressure.",
		Why:   "They take none of the pods that a drain moves.",
		Mend:  "Mend or uncordon them. `capacity` says whether the rest have room.",
	},
	{
		ID: "playbook", onCluster: checkPlaybook,
		Looks: "Ansible, the vendor's playbooks and their inventory, when the run delegates a step.",
		Why:   "Playbooks of another release, or another list of hosts, would do something other than the plan says.",
		Mend:  "Install them, or say where they are with `--playbook-dir` and `--playbook-host`.",
	},
}

var hostChecks = []Check{
	{
		ID: sshCheck, onHost: checkSSH, Essential: true,
		Looks: "The connection, the host key, and that commands run as root.",
		Why:   "Every other host check and every step needs them.",
		Mend:  "Follow the finding's remedy, or leave the host out with `--limit`.",
	},
	{
		ID: nodeCheck, onHost: checkNode, Essential: true,
		Looks: "That the host has exactly one Node, and that Node's readiness, cordon, and disk and process pressure.",
		Why:   "Pods on a node that is down never finish their eviction.",
		Mend:  "Read the service's log, name the Node in the inventory, or leave the host out with `--limit`.",
	},
	{
		ID: "version", onHost: checkVersion, Essential: true, needsTarget: true,
		Looks: "The version that the host runs, the one installed, and how the host would be upgraded.",
		Why:   "A restart would start a version that was installed and never run.",
		Mend:  "Finish that upgrade. Upgrade a kind of host that nodelift refuses with the tool that built it.",
	},
	{
		ID: SwapCheck, onHost: checkSwap,
		Looks: "Active swap and what would switch it on at boot, against every version on the host's path.",
		Why:   "A kubelet that refuses swap exits at its next start, however long it has run.",
		Mend:  "The upgrade switches it off while the node is drained. `nodelift fix swap` does only that.",
	},
	{
		ID: "disk", onHost: checkDisk, withoutAPI: true,
		Looks: "Free space and free inodes under /var and /usr.",
		Why:   "An install that fills the disk stops halfway, on a drained node.",
		Mend:  "Remove unused images and old logs, or grow the file system.",
	},
	{
		ID: "requirements", needsTarget: true,
		onHost: func(in *Input, h *facts.Host) []finding.Finding { return in.Rules.Requirements(in, h) },
		Looks:  "Total memory, the container runtime's version and the cgroup version, against the target's needs.",
		Why:    "The new kubelet does not start on a runtime or a cgroup version that it has dropped. The vendor's playbook refuses a host with too little memory.",
		Mend:   "Upgrade the runtime, boot with cgroup v2, or add memory.",
	},
	{
		ID: "certificates", onHost: checkCertificates, withoutAPI: true, awaits: awaitsDetails,
		Looks: "The dates of the certificates that the kubelet and the control plane load, those in kubeconfigs included. No private key is read.",
		Why:   "A process can outlive its certificate on open connections, and fail only once it is restarted.",
		Mend:  "Renew them: `kubeadm certs renew all`, or openshift-ansible's redeploy-certificates.yml.",
	},
	{
		ID: "clock", onHost: checkClock, awaits: awaitsDetails,
		Looks: "The host's clock against the API server's.",
		Why:   "Certificates, tokens and leases are judged by it.",
		Mend:  "Start chronyd or systemd-timesyncd on the host.",
	},
	{
		ID: "packages", onHost: checkPackages, Essential: true, needsTarget: true, awaits: awaitsOffers,
		Looks: "That the repositories have the exact target packages, whatever is held or excluded, and who has the package manager's lock.",
		Why:   "A missing package would otherwise show only once the node is drained.",
		Mend:  "Enable a repository that has the target, or name a version that it has with `--to`.",
	},
	{
		ID: "images", onHost: checkImages, needsTarget: true, awaits: awaitsImages,
		Looks: "That the target's own images are on the host, or in their registry as seen from the host.",
		Why:   "Without them the control plane, or the node's network, does not come back.",
		Mend:  "Copy them to the registry, or pull them on the host.",
	},
	{
		ID:     "node-config",
		onHost: func(in *Input, h *facts.Host) []finding.Finding { return in.Rules.NodeConfig(in, h) },
		Looks:  "The kubelet's configuration and node group, flags and feature gates that the target rejects, stray static pod manifests, and local edits that the upgrade overwrites.",
		Why:    "An unknown flag or gate stops a component at its start, and only that component's log says so.",
		Mend:   "Remove the setting from the place that the finding names. Move edits of a manifest into the ConfigMap kubeadm-config.",
	},
	{
		ID:     SchedulerCheck,
		onHost: func(in *Input, h *facts.Host) []finding.Finding { return in.Rules.SchedulerPolicy(in, h) },
		Looks:  "The names in OpenShift's scheduler policy, and the API version of kube-scheduler's configuration file.",
		Why:    "The scheduler exits on one that it does not know, while the API looks healthy.",
		Mend:   "The upgrade migrates a policy, as does `nodelift fix scheduler-policy`. Convert a configuration file by hand.",
	},
	{
		ID: EvictionCheck, onHost: checkEviction,
		Looks: "Eviction thresholds and reservations, in bytes for that node, and the cgroups that they name.",
		Why:   "Some values stop the kubelet. Others let the node run out of memory before it evicts.",
		Mend:  "`nodelift fix eviction` applies the corrected values that the finding shows.",
	},
	{
		ID: PressureCheck, onHost: checkPressure,
		Looks: "Memory pressure now and in the Node's recent events, and overcommit.",
		Why:   "A drain adds load to the remaining nodes.",
		Mend:  "Give pods memory requests, move some away, or add a node.",
	},
	{
		ID: "drain", onHost: checkDrain, needsTarget: true,
		Looks: "What a drain would lose, the disruption budgets that would hold it up, and workloads that would have no Ready replica.",
		Why:   "A budget that can never allow an eviction makes a drain wait until its deadline.",
		Mend:  "Scale the workload or change its budget. Accept a loss with the flag that the finding prints.",
	},
	{
		ID: "capacity", onHost: checkCapacity, needsTarget: true,
		Looks: "Whether each pod has another node to go to, by requests, selectors, affinity, taints, host ports and volumes. It names the constraints that it leaves out.",
		Why:   "A pod with nowhere to go is down until its node is back, or for good.",
		Mend:  "Add or uncordon a node that suits the pod, or loosen the constraint that the finding names.",
	},
}
