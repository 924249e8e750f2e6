package practice

import (
	"nodelift/internal/practice/playbook"
	"nodelift/internal/practice/sim"
)

// SetReachable(false) cuts a host's SSH connections, and new ones as they arrive. The host runs on.
func (c *Cluster) SetReachable(host string, reachable bool) {
	c.host(host).server.SetReachable(reachable)
}

// BlockSync keeps a node's sync pod from fetching its ConfigMap, or lets it again.
func (c *Cluster) BlockSync(node string, blocked bool) {
	c.openshift.platform.Node(node).SyncBlocked.Store(blocked)
}

// StopEtcd stops a host's etcd member for good.
func (c *Cluster) StopEtcd(host string) error { return c.site.stopEtcd(host) }

// FillEtcd raises etcd's alarm NOSPACE, or clears it. Writes go on all the same.
func (c *Cluster) FillEtcd(full bool) { c.fleet.EtcdFull.Store(full) }

// Call is an SSH command or an API request, and Fault what befalls it.
type (
	Call  = sim.Call
	Fault = sim.Fault
)

// Drop closes the call's connection. Fail answers an API request with status 503. Before a call, either keeps it from taking effect.
const (
	Proceed = sim.Proceed
	Drop    = sim.Drop
	Fail    = sim.Fail
)

// Intercept has hook called before and after each call takes effect, concurrently and outside
// any lock. A command's output is held back until after. A nil hook removes it.
func (c *Cluster) Intercept(hook func(Call) Fault) { c.world.Intercept(hook) }

// Tasks of the control plane's playbook. Any part of any task's name will do as well.
const (
	PauseTask = playbook.PauseTask
	LateTask  = playbook.LateTask
)

// FailPlaybookOnce fails the next task whose name contains the text. By LateTask the masters have their new version.
func (c *Cluster) FailPlaybookOnce(task string) { c.vendor.FailOnce(task) }

// HoldPlaybook keeps the next task whose name contains the text silent until resume is called.
func (c *Cluster) HoldPlaybook(task string) (resume func()) { return c.vendor.Hold(task) }
