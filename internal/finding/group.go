package finding

import (
	"cmp"
	"slices"
)

// Group is findings that differ only in their host and what was seen there. The first stands for them all.
type Group []Finding

// Groups gathers the findings that are alike, worst first.
func Groups(findings []Finding) []Group {
	var groups []Group
	place := map[Finding]int{}
	for _, f := range WorstFirst(findings) {
		kind := f
		kind.Host, kind.Evidence, kind.Memory = "", "", nil
		if _, seen := place[kind]; !seen {
			place[kind], groups = len(groups), append(groups, nil)
		}
		groups[place[kind]] = append(groups[place[kind]], f)
	}
	return groups
}

// Hosts names where the findings were made.
func (g Group) Hosts() []string {
	hosts := make([]string, len(g))
	for i, f := range g {
		hosts[i] = cmp.Or(f.Host, "cluster")
	}
	return slices.Compact(hosts)
}

// ByEvidence splits the group into those with the same evidence.
func (g Group) ByEvidence() []Group {
	var parts []Group
	place := map[string]int{}
	for _, f := range g {
		if _, seen := place[f.Evidence]; !seen {
			place[f.Evidence], parts = len(parts), append(parts, nil)
		}
		parts[place[f.Evidence]] = append(parts[place[f.Evidence]], f)
	}
	return parts
}
