package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"nodelift/internal/practice"
)

// faultSample is how many faults each upgrade gets, unless NODELIFT_ALL_FAULTS asks for every one.
const faultSample = 8

// faultedUpgrade is an upgrade that faults are injected into.
type faultedUpgrade struct {
	scenario string
	adjust   func(*practice.Scenario)
	// cordoned is the operator's own cordon.
	cordoned string
	args     []string
	// mostOut is the one node in hand, and those that are cordoned from the start.
	mostOut int
}

const node03 = "node03.practice.test"

var faultedUpgrades = []faultedUpgrade{
	{scenario: "tour", adjust: func(s *practice.Scenario) { s.Masters, s.Compute = 1, 3 }, cordoned: node03, args: []string{"--limit", node01 + "," + node03}, mostOut: 2},
	{scenario: "swap", adjust: func(*practice.Scenario) {}, cordoned: master1, args: []string{"--limit", master1 + "," + node01}, mostOut: 1},
	{scenario: "kubeadm", adjust: func(s *practice.Scenario) { s.Masters, s.Compute = 1, 3 }, cordoned: node03, args: []string{"--limit", cp1 + "," + node01 + "," + node02}, mostOut: 2},
}

func (u faultedUpgrade) start(t *testing.T) rehearsal {
	c := rehearse(t, u.scenario, func(s *practice.Scenario, o *practice.Options) { u.adjust(s); o.Speed = 25 })
	c.SetUnschedulable(u.cordoned, true)
	return c
}

func (u faultedUpgrade) arguments(c rehearsal) []string {
	return c.upgradeArgs(append([]string{"--settle", "20ms", "--ready-timeout", "30s", "--config-timeout", "30s", "--drain-timeout", "30s"}, u.args...)...)
}

// volatile matches the files whose names differ from run to run.
var volatile = regexp.MustCompile(`/(var/lib/nodelift/(backups|commands)|\.local/state/nodelift/commands|etc/kubernetes/tmp|proc/\d+|run|var/log|openshift\.local\.volumes|certificates)/`)

// endState is the hosts' files and what the Nodes say.
func (c rehearsal) endState() map[string]string {
	state := map[string]string{}
	for path, content := range c.files() {
		if _, path, _ = strings.Cut(path, "/fs/"); !volatile.MatchString(path) {
			state[path] = content
		}
	}
	for _, name := range c.Hosts("master", "infra", "compute") {
		node := c.Node(name)
		state["node "+name] = fmt.Sprint(node.Status.NodeInfo.KubeletVersion, node.Spec.Unschedulable, node.Annotations["nodelift/in-progress"])
		// The excluders' own scripts may change the order and spacing of their list.
		state[name+"/etc/yum.conf"] = fmt.Sprint(slices.Sorted(strings.FieldsSeq(state[name+"/etc/yum.conf"])))
	}
	return state
}

// undisturbed runs the upgrade twice. It returns the end state, in which files that differ
// between the two (keys, for instance) are "?", and the moments at which a fault could strike.
func (u faultedUpgrade) undisturbed(t *testing.T) (state map[string]string, moments []practice.Call) {
	var mu sync.Mutex
	for range 2 {
		c := u.start(t)
		moments = nil
		c.Intercept(func(call practice.Call) practice.Fault {
			mu.Lock()
			defer mu.Unlock()
			moments = append(moments, call)
			return practice.Proceed
		})
		nodelift(t, u.arguments(c)...).exits(0)
		c.Intercept(nil)
		second := c.endState()
		for path := range state {
			if state[path] != second[path] {
				second[path] = "?"
			}
		}
		state = second
	}
	mu.Lock()
	defer mu.Unlock()
	return state, slices.Clone(moments)
}

// inject strikes at the run's nth moment, and reports whether the run had that many.
func (u faultedUpgrade) inject(t *testing.T, n int, kill bool, want map[string]string) bool {
	c := u.start(t)
	cmd := exec.CommandContext(t.Context(), binary, u.arguments(c)...)
	var process atomic.Pointer[os.Process]
	var moment atomic.Int64
	var struck atomic.Pointer[practice.Call]
	c.Intercept(func(call practice.Call) practice.Fault {
		if moment.Add(1)-1 != int64(n) {
			return practice.Proceed
		}
		struck.Store(&call)
		if kill {
			_ = process.Load().Kill()
		} else if call.Host == "" && n%4 < 2 {
			return practice.Fail
		}
		return practice.Drop
	})
	c.must(cmd.Start())
	process.Store(cmd.Process)
	_ = cmd.Wait()
	c.Intercept(nil)
	t.Logf("struck at %+v; the run ended with %v", struck.Load(), cmd.ProcessState)

	nodelift(t, u.arguments(c)...).exits(0)
	got := c.endState()
	for path := range got {
		if _, expected := want[path]; !expected {
			t.Errorf("%s is left over: %q", path, got[path])
		}
	}
	for path, content := range want {
		if actual, exists := got[path]; !exists || (content != "?" && content != actual) {
			t.Errorf("%s is %q (exists: %t), want %q", path, actual, exists, content)
		}
	}
	if violations, peak := c.Violations(), c.PeakUnavailable(); len(violations) > 0 || peak > u.mostOut {
		t.Errorf("%d nodes were out at once; violations %q", peak, violations)
	}
	return struck.Load() != nil
}

func TestAfterAnyFaultTheSameCommandReachesTheSameEnd(t *testing.T) {
	t.Parallel()
	var injected atomic.Int64
	t.Cleanup(func() { t.Logf("%d faults were injected", injected.Load()) })
	for _, u := range faultedUpgrades {
		t.Run(u.scenario, func(t *testing.T) {
			t.Parallel()
			want, moments := u.undisturbed(t)
			t.Logf("the upgrade has %d moments", len(moments))
			faults := rand.New(rand.NewPCG(1, 2)).Perm(2 * len(moments))
			if os.Getenv("NODELIFT_ALL_FAULTS") == "" {
				faults = faults[:faultSample]
			}
			for _, fault := range faults {
				n, kill := fault/2, fault%2 == 0
				t.Run(fmt.Sprintf("moment %d kill %t", n, kill), func(t *testing.T) {
					t.Parallel()
					if u.inject(t, n, kill, want) {
						injected.Add(1)
					}
				})
			}
		})
	}
}
