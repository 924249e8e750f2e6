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

// Both replicas share w1, and then w2. Nothing but nodelift's own rules keeps them from going together.
func TestLabKeepsAReplicaReadyWithoutABudget(t *testing.T) {
	c := startLabAs(t, lab.Quick)
	c.kubectl("delete pdb web")
	c.kubectl("drain w2 --ignore-daemonsets --timeout=5m")
	c.kubectl("wait pods -l app=web --for=condition=Ready --timeout=5m")
	c.kubectl("uncordon w2")
	serving := c.watchServing()

	run := c.nodelift("upgrade", "--to", lab.NextVersion, "--max-unavailable", "2", "--yes", "-o", "json")
	logSteps(run)
	run.exits(0).says("stays until")
	fewest, seen := serving()
	if t.Logf("of %d web pods seen, %d served at the worst moment", seen, fewest); fewest < 1 || seen < 6 {
		t.Error("one has to serve throughout, while both move twice")
	}
	for _, node := range labNodes {
		if state := c.nodeState(node); state != "v"+lab.NextVersion+" True" {
			t.Errorf("%s is %q", node, state)
		}
	}
}
