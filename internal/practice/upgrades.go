package practice

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	"nodelift/internal/practice/machine"
	"nodelift/internal/practice/openshift"
	"nodelift/internal/practice/playbook"
	"nodelift/internal/practice/shell"
)

// EnableRepository readies an OpenShift cluster for a hop, as its operator would. Every node gets
// the minor's repository (3.9 brings 3.8), and the first master its playbooks.
func (c *Cluster) EnableRepository(minor string) (err error) {
	release, known := openshift.FindRelease(minor)
	if !known {
		return fmt.Errorf("the practice cluster has no OpenShift %q", minor)
	}
	t := c.openshift.platform.ServiceType
	repos := []string{release.Repo(t)}
	if release.Number == 9 {
		repos = append(repos, openshift.Release{Number: 8}.Repo(t))
	}
	for _, h := range c.hosts {
		if h.role != balancer {
			err = errors.Join(err, h.machine.EnableRepos(append([]string{machine.BaseRepo, c.openshift.releases[h.role].Repo(t)}, repos...)...))
		}
	}
	return errors.Join(err, c.playbookHost().machine.Preinstall(release.PlaybookPackages(t)))
}

// SetVariable sets a variable of all the inventory's hosts, such as openshift_release. An empty value removes it.
func (c *Cluster) SetVariable(name, value string) error {
	data, err := os.ReadFile(c.Inventory())
	if err != nil {
		return err
	}
	text := regexp.MustCompile(`(?m)^`+regexp.QuoteMeta(name)+`=.*\n`).ReplaceAllString(string(data), "")
	if value != "" {
		const section = ":vars]\n"
		text = strings.Replace(text, section, section+name+"="+value+"\n", 1)
	}
	return c.write("hosts", text)
}

// Tasks of the control plane's playbook. Any part of any task's name will do as well.
const (
	PauseTask = playbook.PauseTask
	LateTask  = playbook.LateTask
)

// FailPlaybookOnce fails the next task whose name contains the text. By LateTask the masters have their new version.
func (c *Cluster) FailPlaybookOnce(task string) { c.vendor.FailOnce(task) }

// HoldPlaybook keeps the next task whose name contains the text silent until resume is called.
func (c *Cluster) HoldPlaybook(task string) (resume func()) { return c.vendor.Hold(task) }

// PlaybookRuns returns the file names of the playbooks that have begun, in order.
func (c *Cluster) PlaybookRuns() []string { return c.vendor.Runs() }

// SetMemoryPressure has a node's kubelet report that from now on, and record the event.
func (c *Cluster) SetMemoryPressure(node string, on bool) error {
	return c.fleet.Host(node).SetMemoryPressure(on)
}

// AddEvent records an event about a Node, such as EvictionThresholdMet or SystemOOM, as of some time ago.
func (c *Cluster) AddEvent(node, reason, message string, ago time.Duration) error {
	return c.fleet.Host(node).AddEvent(reason, message, time.Now().Add(-ago))
}

// Type is Exec for a script that the login user types at a terminal, to a shell with job control.
func (c *Cluster) Type(ctx context.Context, host, script string) (stdout string, err error) {
	return c.exec(ctx, host, script, shell.Interactive)
}
