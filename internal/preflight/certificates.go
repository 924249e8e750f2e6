package preflight

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"nodelift/internal/facts"
	"nodelift/internal/finding"
)

const (
	day = 24 * time.Hour
	// A certificate is near its end in its last tenth, up to this long. One that rotates is replaced before that.
	nearEnd = 30 * day
)

func awaitsDetails(_ *Input, h *facts.Host) bool { return h.Details == nil }

// now is by the API server's clock where that is known, as it judges most certificates.
func (in *Input) now() time.Time {
	if in.API != nil {
		return in.API.Taken
	}
	return in.Began
}

func checkCertificates(in *Input, h *facts.Host) []finding.Finding {
	if h.Details.Err != nil {
		return One(CouldNotLook("the certificates cannot be read").WithEvidence(h.Details.Err.Error()))
	}
	now, limits, demanded := in.now(), in.Rules.Limits(in), in.Rules.PlaybookCertificateLife(in, h)
	var broken, ending, refused []string
	var soonest facts.Certificate
	var soonestLine string
	for _, file := range h.Details.Certificates {
		if file.Missing && !file.Optional {
			broken = append(broken, file.Path+" does not exist")
		} else if file.Garbled {
			broken = append(broken, file.Path+" has a certificate that does not parse")
		}
		for _, c := range inUse(file.List) {
			line := fmt.Sprintf("%s: %s is valid from %s until %s", file.Path, c.Subject, date(c.NotBefore), date(c.NotAfter))
			switch left := c.NotAfter.Sub(now); {
			case left < 0 || c.NotBefore.Sub(now) > time.Hour: // one may have been issued since the snapshot
				broken = append(broken, line)
			case left < min(nearEnd, c.NotAfter.Sub(c.NotBefore)/10):
				ending = append(ending, line)
			case left < demanded:
				refused = append(refused, line)
			}
			if soonestLine == "" || c.NotAfter.Before(soonest.NotAfter) {
				soonest, soonestLine = c, line
			}
		}
	}
	var findings []finding.Finding
	add := func(f finding.Finding, lines []string) {
		if len(lines) > 0 {
			findings = append(findings, f.WithEvidence(strings.Join(lines, "\n")))
		}
	}
	_, _, unfinished := h.Unfinished()
	add(BlockerIf(in.API == nil || (in.HasWork(h) && !unfinished), "a restart would load certificates that are expired, missing or not yet valid").WithRemedy(limits.Renewal), broken)
	add(Warning("certificates are near their end").WithRemedy(limits.Renewal), ending)
	add(Warning("the vendor's playbook stops at certificates with less than %d days left", demanded/day).
		WithRemedy("Renew them, or set openshift_certificate_expiry_fail_on_warn=false."), refused)
	if soonestLine == "" {
		return orElse(findings, CouldNotLook("no certificate was found"))
	}
	return orElse(findings, OK("the certificates are valid").WithEvidence("The first to end is "+soonestLine))
}

// inUse leaves out the authorities that a later one in the same bundle outlasts: bundles keep retired ones.
func inUse(certificates []facts.Certificate) []facts.Certificate {
	return slices.DeleteFunc(slices.Clone(certificates), func(c facts.Certificate) bool {
		return c.Authority && slices.ContainsFunc(certificates, func(other facts.Certificate) bool { return other.Authority && other.NotAfter.After(c.NotAfter) })
	})
}

func date(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 MST") }
