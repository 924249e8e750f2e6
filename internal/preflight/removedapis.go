package preflight

import (
	"fmt"
	"slices"
	"strings"

	"nodelift/internal/finding"
	"nodelift/internal/kube"
)

func checkRemovedAPIs(in *Input) []finding.Finding {
	switch {
	case in.APIErr != nil:
		return One(Unchecked(noAPI))
	case in.impossible != nil:
		return One(Unchecked(noTarget))
	case !in.raisesControlPlane():
		return One(OK("the API stays at its release"))
	case in.Layout.Kubernetes(in.API.Release).Before(kube.CountsDeprecatedFrom):
		return One(OK("does not apply: this release does not count requests for deprecated APIs"))
	case len(in.ControlPlane()) == 0:
		return One(CouldNotLook(noControlPlane))
	}
	var findings []finding.Finding
	var requested []string
	for _, h := range in.ControlPlane() {
		if h.Server == nil || h.Server.Err != nil {
			findings = append(findings, Unchecked("the API server on "+h.Name+" cannot be asked"))
			continue
		}
		if h.Server.DeprecatedErr != nil {
			findings = append(findings, CouldNotLook("the metrics of the API server on "+h.Name+" cannot be read").WithEvidence(h.Server.DeprecatedErr.Error()))
		}
		for _, api := range h.Server.Deprecated {
			if !api.RemovedIn.IsZero() && !in.Layout.Kubernetes(in.Final()).Minor().Before(api.RemovedIn) {
				requested = append(requested, fmt.Sprintf("%s, removed in %s, was requested from %s", api.Name, api.RemovedIn, h.Name))
			}
		}
	}
	// The count is since the server's start, so the caller may be long gone.
	if slices.Sort(requested); len(requested) > 0 {
		findings = append(findings, Warning("clients have requested APIs that %s removes", in.Final().Minor()).WithEvidence(strings.Join(slices.Compact(requested), "\n")).
			WithRemedy("Update them first. The audit log names them, in the events annotated k8s.io/removed-release."))
	}
	return orElse(findings, OK("no API that %s removes has been requested since the API servers started", in.Final().Minor()))
}
