package preflight

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"nodelift/internal/facts"
	"nodelift/internal/finding"
)

func essential(id string) bool {
	return slices.ContainsFunc(Checks(), func(c Check) bool { return c.ID == id && c.Essential })
}

// ValidateIgnored refuses an id that names no check, or one that cannot be ignored.
func ValidateIgnored(ids []string) error {
	var waivable []string
	for _, check := range Checks() {
		if !check.Essential {
			waivable = append(waivable, check.ID)
		}
	}
	for _, id := range ids {
		if essential(id) {
			return fmt.Errorf("the check %s cannot be ignored, as the plan rests on it; --limit can leave a host out", id)
		}
		if !slices.Contains(waivable, id) {
			return fmt.Errorf("there is no check %q; these can be ignored: %s", id, strings.Join(waivable, ", "))
		}
	}
	return nil
}

// UnlessDisabled waives a blocker where the host's openshift_disable_check names openshift-ansible's check of the same thing.
func UnlessDisabled(h *facts.Host, theirCheck string, f finding.Finding) finding.Finding {
	value, _ := h.Var("openshift_disable_check")
	names := strings.FieldsFunc(value.Text(), func(r rune) bool { return r != '_' && !unicode.IsLetter(r) }) // a list, or text with commas
	if f.Severity == finding.OK || !slices.Contains(names, theirCheck) {
		return f
	}
	f.Severity, f.Waived = finding.Warning, true
	return f.WithEvidence(strings.TrimSpace(fmt.Sprintf("%s\nopenshift_disable_check names %s (%s).", f.Evidence, theirCheck, value.Origin())))
}

// Blocking counts the blockers that keep the run from starting. What fix is there to mend, or to advise on, does not stop it.
func (in *Input) Blocking(findings []finding.Finding) int {
	return finding.Count(slices.DeleteFunc(slices.Clone(findings), func(f finding.Finding) bool {
		return in.Operation == Fix && slices.Contains(Fixable, f.Check)
	}), finding.Blocker)
}

// Unplannable returns the hosts for which no steps can be worked out. The empty name stands for the cluster.
func Unplannable(findings []finding.Finding) map[string]bool {
	hosts := map[string]bool{}
	for _, f := range findings {
		if f.Severity == finding.Blocker && essential(f.Check) {
			hosts[f.Host] = true
		}
	}
	return hosts
}
