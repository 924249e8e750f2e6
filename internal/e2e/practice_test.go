package e2e

import (
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"nodelift/internal/event"
	"nodelift/internal/facts"
	"nodelift/internal/kube"
	"nodelift/internal/practice"
)

const (
	master1 = "master1.practice.test"
	infra1  = "infra1.practice.test"
	node01  = "node01.practice.test"
	node02  = "node02.practice.test"
)

// rehearsal is a practice cluster that belongs to one test.
type rehearsal struct {
	*practice.Cluster
	t        *testing.T
	scenario practice.Scenario
}

func rehearse(t *testing.T, name string, adjust ...func(*practice.Scenario, *practice.Options)) rehearsal {
	t.Helper()
	scenario, found := practice.Find(name)
	if !found {
		t.Fatal("no scenario", name)
	}
	options := practice.Options{Dir: t.TempDir(), Seed: 1, Speed: 10}
	for _, change := range adjust {
		change(&scenario, &options)
	}
	cluster, err := practice.Start(scenario, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cluster.Close() })
	return rehearsal{cluster, t, scenario}
}

func (c rehearsal) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c rehearsal) run(args ...string) ran {
	c.t.Helper()
	return nodelift(c.t, append(args, "-i", c.Inventory())...)
}

func (c rehearsal) check(args ...string) ran {
	c.t.Helper()
	return c.run(append([]string{"check", "--to", c.scenario.Target, "-o", "json"}, args...)...)
}

func (c rehearsal) upgradeArgs(args ...string) []string {
	return append([]string{"upgrade", "-i", c.Inventory(), "--to", c.scenario.Target, "--yes", "-o", "json"}, args...)
}

func (c rehearsal) upgrade(args ...string) ran {
	c.t.Helper()
	return nodelift(c.t, c.upgradeArgs(args...)...)
}

// upgradeUntil starts an upgrade, calls interfere at the first event that matches, and returns the finished run.
func (c rehearsal) upgradeUntil(matches func(event.Event) bool, interfere func(*os.Process), args ...string) ran {
	c.t.Helper()
	return watch(c.t, exec.CommandContext(c.t.Context(), binary, c.upgradeArgs(args...)...), cue{matches, interfere})
}

func starts(step, host string) func(event.Event) bool {
	return func(e event.Event) bool { return e.Type == event.StepStarted && e.Step == step && e.Host == host }
}

func waitsIn(step, host, text string) func(event.Event) bool {
	return func(e event.Event) bool {
		return e.Type == event.StepWaiting && e.Step == step && e.Host == host && strings.Contains(e.Message, text)
	}
}

func (c rehearsal) read(host, file string) string {
	c.t.Helper()
	content, err := os.ReadFile(c.Path(host, file))
	c.must(err)
	return string(content)
}

func (c rehearsal) write(host, file, content string) {
	c.t.Helper()
	c.must(os.MkdirAll(filepath.Dir(c.Path(host, file)), 0o755))
	c.must(os.WriteFile(c.Path(host, file), []byte(content), 0o644))
}

func (c rehearsal) replace(file, old, replacement string) {
	c.t.Helper()
	content, err := os.ReadFile(file)
	if c.must(err); !strings.Contains(string(content), old) {
		c.t.Fatalf("%s lacks %q:\n%s", file, old, content)
	}
	c.must(os.WriteFile(file, []byte(strings.Replace(string(content), old, replacement, 1)), 0o600))
}

func (c rehearsal) swapIsOn(host string) bool {
	return strings.Count(c.read(host, "/proc/swaps"), "\n") > 1
}

// files returns every host's files.
func (c rehearsal) files() map[string]string {
	c.t.Helper()
	files := map[string]string{}
	c.must(filepath.WalkDir(filepath.Join(filepath.Dir(c.Inventory()), "fs"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			content, _ := os.ReadFile(path)
			files[path] = string(content)
		}
		return err
	}))
	return files
}

// staysUnchanged fails the test if the function changes a file or a service, or writes to the API.
func (c rehearsal) staysUnchanged(during func()) {
	c.t.Helper()
	files, changes := c.files(), len(c.Changes())
	during()
	if after := c.files(); !maps.Equal(files, after) {
		c.t.Errorf("files changed:\n%s", cmp.Diff(files, after))
	}
	if made := c.Changes()[changes:]; len(made) > 0 {
		c.t.Errorf("changes were made: %q", made)
	}
}

// isUpgraded demands every node Ready at the release with nothing of nodelift's left, and no harm done on the way.
func (c rehearsal) isUpgraded(release string, cordoned ...string) {
	c.t.Helper()
	c.isSettled("v1."+strings.TrimPrefix(release, "3.")+".", cordoned)
}

func (c rehearsal) isSettled(kubelet string, cordoned []string) {
	c.t.Helper()
	for _, name := range c.Hosts("master", "infra", "compute") {
		node := c.Node(name)
		if got := node.Status.NodeInfo.KubeletVersion; !strings.HasPrefix(got, kubelet) || !kube.NodeReady(node) {
			c.t.Errorf("%s runs %s, Ready=%t", name, got, kube.NodeReady(node))
		}
		if node.Spec.Unschedulable != slices.Contains(cordoned, name) || facts.MarkOf(node) != nil {
			c.t.Errorf("%s: cordoned=%t, mark %+v", name, node.Spec.Unschedulable, facts.MarkOf(node))
		}
		if _, err := os.Stat(c.Path(name, "/var/lib/nodelift/intent.json")); err == nil {
			c.t.Errorf("%s still has an intent record", name)
		}
	}
	if violations := c.Violations(); len(violations) > 0 {
		c.t.Errorf("violations: %q", violations)
	}
}

func (c rehearsal) isInService(name string) {
	c.t.Helper()
	if node := c.Node(name); node.Spec.Unschedulable || facts.MarkOf(node) != nil {
		c.t.Errorf("%s is still cordoned or marked", name)
	}
}

func withKubeletArguments(arguments map[string][]string) func(*practice.Scenario, *practice.Options) {
	return func(s *practice.Scenario, _ *practice.Options) { s.KubeletArguments = arguments }
}
