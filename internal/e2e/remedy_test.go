package e2e

import (
	"testing"

	"nodelift/internal/finding"
)

func TestAnEvictionRemedySaysWhenTheUpgradeWouldUndoIt(t *testing.T) {
	t.Parallel()
	run := rehearse(t, "tour").check().finds(finding.Warning, "eviction", node01, "nodelift fix eviction", "replaces this file with the node group node-config-compute")
	if eviction, swap := run.worst("eviction", node01), run.worst("swap", node01); eviction.Fixable || !swap.Fixable {
		t.Errorf("only the fix for swap should be on offer:\n%+v\n%+v", eviction, swap)
	}
}

func TestAnEvictionFindingHasTheNodesMemoryAndOffersAFixThatLasts(t *testing.T) {
	t.Parallel()
	f := rehearse(t, "eviction", at("3.7", "3.9")).check().worst("eviction", node01)
	if m := f.Memory; !f.Fixable || m == nil || m.Capacity != 16<<30 || m.Hard != 1<<30 || m.Soft != 100<<20 || m.Used <= 0 || m.Used >= m.Capacity {
		t.Errorf("%+v with %+v", f, m)
	}
}
