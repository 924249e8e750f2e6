package e2e

import (
	"testing"

	"nodelift/internal/finding"
)

func TestAnEvictionRemedySaysWhenTheUpgradeWouldUndoIt(t *testing.T) {
	t.Parallel()
	rehearse(t, "tour").check().finds(finding.Warning, "eviction", node01, "nodelift fix eviction", "replaces this file with the node group node-config-compute")
}
