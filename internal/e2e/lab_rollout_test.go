//go:build lab

package e2e

import (
	"strings"
	"testing"

	"nodelift/internal/lab"
)

func (c realCluster) kubectl(command string) {
	c.t.Helper()
	if _, err := c.Kubectl(c.t.Context(), strings.Fields(command)...); err != nil {
		c.t.Fatal(err)
	}
}

// A roll drains as an upgrade does, and needs no control plane upgraded first. Both replicas share w1, and then w2.
func TestLabKeepsAReplicaReadyWithoutABudget(t *testing.T) {
	c := startLabAs(t, lab.Quick)
	c.kubectl("delete pdb web")
	c.kubectl("drain w2 --ignore-daemonsets --timeout=5m")
	c.kubectl("wait pods -l app=web --for=condition=Ready --timeout=5m")
	c.kubectl("uncordon w2")
	serving := c.watchServing()

	run := c.nodelift("roll", "--limit", "kube_node", "--max-unavailable", "2", "--yes", "-o", "json")
	logSteps(run)
	run.exits(0).says("stays until")
	if fewest, seen := serving(); fewest < 1 || seen < 6 {
		t.Errorf("of %d web pods seen, %d served at the worst moment; one has to, while both move twice", seen, fewest)
	}
}
