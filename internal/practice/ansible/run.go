package ansible

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"nodelift/internal/practice/shell"
)

const forks = 20

// Run is one run of a playbook. After a task has failed, it prints and runs no more.
type Run struct {
	*Inventory
	Process *shell.Process
	// Before is called as each task begins, and can fail it.
	Before func(task string) error

	allowed  map[string]bool
	ran      map[string]int
	failures map[string]error
	play     string
	task     string
}

// ErrNoMessage is the failure of a task that used up its retries, and has nothing to say.
var ErrNoMessage = errors.New("Failed without returning a message.") //nolint:staticcheck // the playbook's own words

func newRun(p *shell.Process, o shell.Options, inv *Inventory) *Run {
	r := &Run{Inventory: inv, Process: p, allowed: map[string]bool{}, ran: map[string]int{}, failures: map[string]error{}}
	for _, host := range inv.Hosts(o.Get("l", "all")) {
		r.allowed[host] = true
	}
	return r
}

// Limited returns those hosts of a pattern that --limit leaves.
func (r *Run) Limited(pattern string) []string {
	return slices.DeleteFunc(r.Hosts(pattern), func(host string) bool { return !r.allowed[host] })
}

// Failed reports whether a task has failed.
func (r *Run) Failed() bool { return len(r.failures) > 0 }

func (r *Run) banner(text string) {
	r.Process.Linef("\n%s %s", text, strings.Repeat("*", max(3, 79-len(text))))
}

// Play begins a play.
func (r *Run) Play(name string) {
	if !r.Failed() {
		r.play = name
		r.banner("PLAY [" + name + "]")
	}
}

// Task changes hosts, several at a time.
func (r *Run) Task(name string, hosts []string, do func(host string) error) {
	r.each("changed", name, hosts, do)
}

// Check is a task that changes nothing.
func (r *Run) Check(name string, hosts []string, do func(host string) error) {
	r.each("ok", name, hosts, do)
}

func (r *Run) each(outcome, name string, hosts []string, do func(host string) error) {
	if r.Failed() || len(hosts) == 0 {
		return
	}
	r.task = name
	r.banner("TASK [" + name + "]")
	results := slices.Repeat([]error{r.Before(name)}, len(hosts))
	var all errgroup.Group
	all.SetLimit(forks)
	for i, host := range hosts {
		all.Go(func() error {
			if results[i] == nil {
				results[i] = do(host)
			}
			return nil
		})
	}
	_ = all.Wait() // each host's error is in results
	for i, host := range hosts {
		r.report(outcome, host, results[i])
	}
}

func (r *Run) report(outcome, host string, err error) {
	r.ran[host]++
	if err == nil {
		r.Process.Linef("%s: [%s]", outcome, host)
		return
	}
	r.failures[host] = err
	if errors.Is(err, ErrNoMessage) {
		r.Process.Linef(`fatal: [%s]: FAILED! => {"attempts": 24, "changed": false}`, host)
		return
	}
	message, _ := json.Marshal(err.Error()) // a string cannot fail
	r.Process.Linef(`fatal: [%s]: FAILED! => {"changed": false, "msg": %s}`, host, message)
}

// Pause is the pause module. It puts a terminal on its standard input into raw mode,
// for which the kernel stops a background job. Nothing here would continue it.
func (r *Run) Pause(name, host string, wait func() error) {
	r.Check(name, []string{host}, func(string) error {
		r.Process.Linef("Pausing for 15 seconds\n(ctrl+C then 'C' = continue early, ctrl+C then 'A' = abort)")
		if r.Process.Terminal == shell.Background {
			<-r.Process.Context.Done()
		}
		return wait()
	})
}

func (r *Run) recap() error {
	r.banner("PLAY RECAP")
	for _, host := range slices.Sorted(maps.Keys(r.ran)) {
		failed := 0
		if r.failures[host] != nil {
			failed = 1
		}
		r.Process.Linef("%-26s : ok=%-4d unreachable=0    failed=%d", host, r.ran[host]-failed, failed)
	}
	if !r.Failed() {
		return nil
	}
	r.Process.Linef("\nFailure summary:")
	for i, host := range slices.Sorted(maps.Keys(r.failures)) {
		r.Process.Linef("\n  %d. Hosts:    %s\n     Play:     %s\n     Task:     %s\n     Message:  %v", i+1, host, r.play, r.task, r.failures[host])
	}
	return shell.Exit(2)
}
