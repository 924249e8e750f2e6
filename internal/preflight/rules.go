package preflight

import (
	"time"

	"nodelift/internal/facts"
	"nodelift/internal/finding"
	"nodelift/internal/playbook"
	"nodelift/internal/version"
)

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
