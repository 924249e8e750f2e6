package finding

import (
	"cmp"
	"slices"

	"nodelift/internal/alike"
)

// Group is findings that differ only in their host and what was seen there. The first stands for them all.
type Group []Finding

// Groups gathers the findings that are alike, worst first.
func Groups(findings []Finding) []Group {
	return alike.Groups(Group(WorstFirst(findings)), func(f Finding) Finding {
		f.Host, f.Evidence, f.Memory = "", "", nil
		return f
	})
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
	return alike.Groups(g, func(f Finding) string { return f.Evidence })
}
