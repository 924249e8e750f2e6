package preflight

import (
	"slices"
	"time"

	"nodelift/internal/drain"
	"nodelift/internal/facts"
	"nodelift/internal/finding"
	"nodelift/internal/playbook"
	"nodelift/internal/version"
)

// The operations that change a cluster.
const (
	Upgrade  = "upgrade"
	Roll     = "roll"
	Fix      = "fix"
	Rollback = "rollback"
)

// Fixable lists the checks whose remedies the fix operation can apply.
var Fixable = []string{SwapCheck, SchedulerCheck, EvictionCheck}

// Choices are the operator's, as far as they bear on findings and plans.
type Choices struct {
	Operation string
	// Requested is the operator's --to.
	Requested version.Version
	Consent   drain.Consent
	// Ignored lists the checks whose blockers count as warnings, and Fixing those that a fix is for.
	Ignored, Fixing []string
	// DelegateWorkers leaves every worker to the vendor's playbook.
	DelegateWorkers bool
	// Patches is the directory, on every host, of the patches that kubeadm applies.
	Patches string
	// Reboots is true for a roll that may reboot hosts. OwnBootID is that of the machine that nodelift runs on.
	Reboots   bool
	OwnBootID string
}

// Input is what the checks and the planner work from.
type Input struct {
	*facts.Cluster
	Choices
	Rules Rules
	// Target is the version that Requested comes to. A roll has none, and a fix only prepares for it.
	Target version.Version
	// Later holds the versions between Target and Requested, that one included. Each gets a preflight and a plan of its own.
	Later             []version.Version
	InventoryWarnings []string
	// Began is when the survey did. Surveyed is true once it has asked its last question.
	Began    time.Time
	Surveyed bool
	// consentFlags would accept the losses of the whole run. They are known only once every host has answered.
	consentFlags string
	// impossible is why the target cannot be reached. The checks then do not look for what it would need.
	impossible *finding.Finding
}

// Rules is what the common checks need to know from a platform. Hosts passed to it have a Machine and a Node.
type Rules interface {
	// Route turns the operator's request, which may be empty, into one version a hop, each as exact as the facts allow.
	Route(in *Input) []version.Version
	// Impossible returns the blocker for a target that cannot be reached from where the cluster stands, or nil.
	Impossible(in *Input) *finding.Finding
	// Path judges the way to a target that can.
	Path(in *Input) []finding.Finding
	// PlaybookNeed returns nil if the run delegates nothing.
	PlaybookNeed(in *Input) *playbook.Need

	// Behind reports whether the host has yet to reach the target.
	Behind(in *Input, h *facts.Host) bool
	// Procedure is a blocker for a kind of host that cannot be handled. Otherwise its summary,
	// if it has one, says how the host is upgraded, and its evidence why.
	Procedure(in *Input, h *facts.Host) finding.Finding
	// Drains reports whether the host's upgrade takes its pods away.
	Drains(in *Input, h *facts.Host) bool
	// PassedThrough returns the releases that the host runs on its way to the target.
	PassedThrough(in *Input, h *facts.Host) []version.Version
	// SwapMustGo says whether swap has to be off, and why or why not.
	SwapMustGo(in *Input, h *facts.Host) (must bool, why string)
	// FromPackages reports whether the host's repositories are worth asking.
	FromPackages(h *facts.Host) bool
	// PackageNames lists what the host needs at the target version.
	PackageNames(in *Input, h *facts.Host) []string
	// PackageRemedy says how to make a release's packages available.
	PackageRemedy(release version.Version, h *facts.Host) string
	// DiskNeed returns the bytes that must be free under a path.
	DiskNeed(h *facts.Host, path string) int64
	// EvictionSources returns the settings in force, and then any that will replace them.
	EvictionSources(in *Input, h *facts.Host) []EvictionSource

	// Images lists the platform's own images that the host runs at the target, which is exact.
	Images(in *Input, h *facts.Host) []string
	Limits(in *Input) Limits
	// PlaybookCertificateLife, unless zero, is how long the vendor's playbook wants the host's certificates to last.
	PlaybookCertificateLife(in *Input, h *facts.Host) time.Duration

	// These are the checks that are the platform's own.
	Requirements(in *Input, h *facts.Host) []finding.Finding
	NodeConfig(in *Input, h *facts.Host) []finding.Finding
	SchedulerPolicy(in *Input, h *facts.Host) []finding.Finding
}

// Limits are a platform's figures for this run's target.
type Limits struct {
	// KubeletLag is how many minors a kubelet may be behind the API servers.
	KubeletLag int
	// Etcd, if set, is the patch that members of its minor should have before the target's etcd replaces them.
	Etcd version.Version
	// Renewal says how to renew certificates.
	Renewal string
}

// Aim sets the target, and the versions that follow it.
func (in *Input) Aim(route []version.Version) {
	if in.Target, in.Later = route[0], route[1:]; in.API != nil {
		in.impossible = in.Rules.Impossible(in)
	}
}

// Route returns the target and the versions that follow it.
func (in *Input) Route() []version.Version { return append([]version.Version{in.Target}, in.Later...) }

// Final returns the version at which the whole run ends. What that one refuses is found before the first hop.
func (in *Input) Final() version.Version { return in.Route()[len(in.Later)] }

// HasWork reports whether the run has a job for the host.
func (in *Input) HasWork(h *facts.Host) bool {
	if !h.Selected || !h.Roles.IsNode() || h.Machine == nil || h.Node == nil || in.impossible != nil {
		return false
	}
	if _, _, unfinished := h.Unfinished(); unfinished {
		return true
	}
	switch in.Operation {
	case Upgrade:
		return in.Rules.Behind(in, h)
	case Fix:
		swapGoes, _ := in.SwapGoes(h)
		return (swapGoes && !h.Machine.Swap.Off()) || in.EvictionRemedy(h) != nil
	}
	return true
}

// Fixes reports whether the run applies that check's remedy and nothing more.
func (in *Input) Fixes(check string) bool {
	return in.Operation == Fix && slices.Contains(in.Fixing, check)
}
