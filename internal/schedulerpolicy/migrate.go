package schedulerpolicy

import (
	"cmp"
	"slices"
	"strings"

	"nodelift/internal/version"
)

// Problem is a name that some scheduler on the path does not know.
type Problem struct {
	Name string
	Line int
	// RefusedBy is the first version that would refuse it. It is zero for a name that nodelift does not know at all.
	RefusedBy version.Version
}

// Check tests each name against each Kubernetes version on the path.
func (p *Policy) Check(path []version.Version) []Problem {
	var problems []Problem
	for _, list := range []string{predicates, priorities} {
		for _, e := range p.lists[list].entries {
			_, known := lifetimes[list][e.Name]
			if refusedBy := refuser(list, e, path); e.Argument == nil && (!known || !refusedBy.IsZero()) {
				problems = append(problems, Problem{Name: e.Name, Line: lineAt(p.text, e.start), RefusedBy: refusedBy})
			}
		}
	}
	return problems
}

func refuser(list string, e entry, path []version.Version) version.Version {
	life, known := lifetimes[list][e.Name]
	if i := slices.IndexFunc(path, func(v version.Version) bool { return !life.covers(v) }); known && e.Argument == nil && i >= 0 {
		return path[i]
	}
	return version.Version{}
}

// Removal is an entry that was taken out for the length of an upgrade, with what is needed to put it back.
type Removal struct {
	List string `json:"list"`
	Name string `json:"name"`
	Text string `json:"text"`
	// After is the nearest entry before it that stayed, or "" if there was none.
	After string `json:"after"`
}

// TakeOut returns the policy without the names that any version on the path would refuse.
func (p *Policy) TakeOut(path []version.Version) (*Policy, []Removal) {
	var removals []Removal
	for _, list := range []string{predicates, priorities} {
		kept, after := 0, ""
		for _, e := range p.lists[list].entries {
			if refuser(list, e, path).IsZero() {
				kept, after = kept+1, e.Name
				continue
			}
			now := p.lists[list].entries[kept]
			removals = append(removals, Removal{List: list, Name: e.Name, Text: p.text[now.start:now.end], After: after})
			p = p.without(list, kept)
		}
	}
	return p, removals
}

// Settle returns the policy that suits the given version: what that version refuses is gone, and each entry
// that was taken out, now or earlier, is back in its place under the name that the version knows it by.
// It also returns the removals that only a later version can take back.
func (p *Policy) Settle(kubernetes version.Version, earlier []Removal) (*Policy, []Removal) {
	p, removals := p.TakeOut([]version.Version{kubernetes})
	var later []Removal
	// Entries that share a place go back one after the other.
	latestAt := map[[2]string]string{}
	for _, r := range slices.Concat(earlier, removals) {
		name := r.Name
		if life := lifetimes[r.List][name]; !life.covers(kubernetes) && life.successor != "" && lifetimes[r.List][life.successor].covers(kubernetes) {
			name = life.successor
		}
		l, exists := p.lists[r.List]
		position := func(name string) int {
			return slices.IndexFunc(l.entries, func(e entry) bool { return e.Name == name })
		}
		switch {
		case !lifetimes[r.List][name].covers(kubernetes):
			later = append(later, r)
		case exists && position(name) < 0: // with no list at all, the scheduler's defaults apply
			place := [2]string{r.List, r.After}
			at := position(cmp.Or(latestAt[place], r.After)) + 1
			latestAt[place] = name
			if at == 0 && r.After != "" {
				at = len(l.entries)
			}
			p = p.with(r.List, at, strings.Replace(r.Text, `"`+r.Name+`"`, `"`+name+`"`, 1))
		}
	}
	return p, later
}
