package preflight

import (
	"fmt"
	"slices"
	"strings"

	"nodelift/internal/facts"
	"nodelift/internal/finding"
	"nodelift/internal/packages"
	"nodelift/internal/version"
	"nodelift/internal/words"
)

func (in *Input) installs(h *facts.Host) bool { return in.Operation == Upgrade && in.HasWork(h) }

// Packages returns the exact builds that take the host to the target, and the names that it cannot get.
func (in *Input) Packages(h *facts.Host) (wanted []packages.Package, missing []string) {
	for _, name := range in.Rules.PackageNames(in, h) {
		if installed := h.Machine.Installed[name]; in.Target.IsExact() && in.Target == version.Of(installed) {
			wanted = append(wanted, packages.Package{Name: name, Version: installed})
		} else if offered, ok := h.Offers.Pick(name, in.Target); ok {
			wanted = append(wanted, offered)
		} else {
			missing = append(missing, name)
		}
	}
	return wanted, missing
}

func awaitsOffers(in *Input, h *facts.Host) bool {
	return h.Offers == nil && h.OffersErr == nil && in.installs(h) && in.Rules.FromPackages(h)
}

func checkPackages(in *Input, h *facts.Host) []finding.Finding {
	findings := judgeOffers(in, h)
	if holder := h.Machine.PackageLock; holder != "" && in.installs(h) && !h.Machine.Busy {
		findings = append(findings, Warning("another process has the package manager's lock").WithEvidence("process "+holder).
			WithRemedy("The upgrade waits for it, up to a deadline. Let it end: do not kill it or remove the lock."))
	}
	return findings
}

func judgeOffers(in *Input, h *facts.Host) []finding.Finding {
	if !in.installs(h) {
		return One(OK("no packages are needed"))
	}
	if in.Rules.Procedure(in, h).Severity == finding.Blocker {
		return One(Unchecked("nodelift cannot upgrade this kind of host"))
	}
	wanted, missing := in.Packages(h)
	if len(wanted)+len(missing) == 0 {
		return One(OK("the host is not upgraded by packages"))
	}
	for _, passed := range in.Rules.PassedThrough(in, h) {
		if name := in.Rules.PackageNames(in, h)[0]; len(missing) == 0 && !passed.Covers(version.Of(h.Machine.Installed[name])) {
			if _, offered := h.Offers.Pick(name, passed); !offered {
				return One(Blocker("the repositories have no %s for %s, which the host passes through", name, passed).WithRemedy(in.Rules.PackageRemedy(passed, h)))
			}
		}
	}
	for _, later := range in.Later {
		if len(missing) == 0 {
			in = in.AimedAt(later)
			var more []packages.Package
			more, missing = in.Packages(h)
			wanted = append(wanted, more...)
		}
	}
	if len(missing) == 0 {
		builds := make([]string, len(wanted))
		for i, p := range wanted {
			builds[i] = p.String()
		}
		return One(OK("the packages for %s can be had", in.Target).WithEvidence(strings.Join(builds, "\n")))
	}
	remedy := in.Rules.PackageRemedy(in.Target, h)
	if h.OffersErr != nil {
		return One(Blocker("the repositories cannot be read").WithEvidence(h.OffersErr.Error()).WithRemedy(remedy))
	}
	offered := slices.Clone(h.Offers[missing[0]])
	slices.SortStableFunc(offered, func(a, b string) int { return version.Of(b).Compare(version.Of(a)) })
	evidence := "No version of " + missing[0] + " is on offer."
	if len(offered) > 0 {
		evidence = fmt.Sprintf("%s is on offer as %s.", missing[0], words.List(slices.Compact(offered), 5))
	}
	return One(Blocker("the repositories have no %s for %s", strings.Join(missing, ", "), in.Target).WithEvidence(evidence).WithRemedy(remedy))
}
