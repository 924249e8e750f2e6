package preflight

import (
	"slices"

	"nodelift/internal/finding"
	"nodelift/internal/version"
	"nodelift/internal/words"
)

// serverReleases returns the oldest and the newest minor that an API server runs.
func (in *Input) serverReleases() (oldest, newest version.Version) {
	releases := []version.Version{in.API.Release.Minor()}
	for _, h := range in.ControlPlane() {
		if h.Server != nil && !h.Server.Version.IsZero() {
			releases = append(releases, in.Layout.Release(h.Server.Version).Minor())
		}
	}
	return slices.MinFunc(releases, version.Version.Compare), slices.MaxFunc(releases, version.Version.Compare)
}

// raisesControlPlane reports whether the run takes an API server to another minor.
func (in *Input) raisesControlPlane() bool {
	oldest, _ := in.serverReleases()
	return in.Operation == Upgrade && in.impossible == nil && oldest.Before(in.Final().Minor())
}

func checkSkew(in *Input) []finding.Finding {
	if in.APIErr != nil {
		return One(Unchecked(noAPI))
	}
	var findings []finding.Finding
	oldest, newest := in.serverReleases()
	if oldest.NextMinor().Before(newest) {
		findings = append(findings, Warning("the API servers are at %s and at %s, more than one minor apart", oldest, newest).WithRemedy("Finish the control plane's upgrade."))
	}
	raises, allowed := in.raisesControlPlane(), in.Rules.Limits(in).KubeletLag
	if raises {
		newest = in.Final().Minor()
	}
	following := map[string]bool{} // the nodes that go along from one hop to the next
	for _, h := range in.SelectedNodes() {
		if h.Node != nil {
			following[h.Node.Name] = len(in.Later) > 0
		}
	}
	var ahead, behind []string
	for _, node := range in.API.Nodes {
		switch release := in.Layout.Running(node).Minor(); {
		case release.IsZero(), following[node.Name] && !oldest.Before(release):
		case oldest.Before(release):
			ahead = append(ahead, node.Name+" ("+release.String()+")")
		case newest.MinorNumber()-release.MinorNumber() > allowed:
			behind = append(behind, node.Name+" ("+release.String()+")")
		}
	}
	if len(ahead) > 0 {
		findings = append(findings, Warning("kubelets are newer than an API server, which is at %s", oldest).WithEvidence(words.List(ahead, mostNames)).
			WithRemedy("Upgrade the control plane."))
	}
	if len(behind) > 0 {
		findings = append(findings, BlockerIf(raises && !in.resumesControlPlane(), "kubelets are more than %s behind a control plane at %s", words.Count(allowed, "minor"), newest).
			WithEvidence(words.List(behind, mostNames)).WithRemedy("Upgrade them first: nodelift upgrade --to "+oldest.String()))
	}
	return orElse(findings, OK("every kubelet is within %s of %s, and none is newer than an API server", words.Count(allowed, "minor"), newest))
}
