package preflight

import (
	"fmt"
	"slices"
	"strings"

	"nodelift/internal/finding"
)

// essential lists the checks without which no sound plan can be made. They cannot be ignored.
var essential = []string{"api", "upgrade-path", sshCheck, nodeCheck, "version", "packages"}

// ValidateIgnored refuses an id that names no check, or one that cannot be ignored.
func ValidateIgnored(ids []string) error {
	waivable := HostCheckIDs()
	for _, check := range clusterChecks {
		waivable = append(waivable, check.id)
	}
	waivable = slices.DeleteFunc(waivable, func(id string) bool { return slices.Contains(essential, id) })
	for _, id := range ids {
		if slices.Contains(essential, id) {
			return fmt.Errorf("the check %s cannot be ignored, as the plan rests on it; --limit can leave a host out", id)
		}
		if !slices.Contains(waivable, id) {
			return fmt.Errorf("there is no check %q; these can be ignored: %s", id, strings.Join(waivable, ", "))
		}
	}
	return nil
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
		if f.Severity == finding.Blocker && slices.Contains(essential, f.Check) {
			hosts[f.Host] = true
		}
	}
	return hosts
}
