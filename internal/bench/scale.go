//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"sync/atomic"

	"nodelift/internal/practice"
)

// rehearsal is a practice cluster served by this process, so that the program's own cost stands apart from it.
type rehearsal struct {
	*bench
	*practice.Cluster
}

// rehearse serves three masters at 3.10 and that many workers at 3.9, for the length of use.
func (b *bench) rehearse(workers int, use func(rehearsal) error) error {
	scenario, _ := practice.Find("late-config")
	scenario.Infra = 0
	dir, err := os.MkdirTemp(b.dir, "practice")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	cluster, err := practice.Start(scenario, practice.Options{Dir: dir, Nodes: workers, Seed: 1})
	if err != nil {
		return err
	}
	defer cluster.Close()
	if err := use(rehearsal{b, cluster}); err != nil {
		return err
	}
	if harm := cluster.Violations(); len(harm) > 0 {
		return fmt.Errorf("the run did harm: %q", harm)
	}
	return nil
}

// nodelift runs the program with the usual limit of open files.
func (r rehearsal) nodelift(args ...string) (cost, error) {
	return measure(r.command("sh", append([]string{"-c", `ulimit -n 1024 && exec "$@"`, "sh", r.path("nodelift"), "-i", r.Inventory()}, args...)...))
}

func (r rehearsal) upgrade() (cost, error) {
	return r.nodelift("upgrade", "--to", "3.10", "--yes", "--max-unavailable", "20%")
}

func (b *bench) checkAtScale() error {
	check := func(output string) error {
		return b.atScale(output, func(r rehearsal) (cost, error) { return r.nodelift("check", "--to", "3.10", "-o", output) })
	}
	return errors.Join(check("text"), check("json"))
}

func (b *bench) upgradeAtScale() error { return b.atScale("text", rehearsal.upgrade) }

func (b *bench) atScale(output string, run func(rehearsal) (cost, error)) error {
	for _, workers := range []int{100, 1000} {
		err := b.rehearse(workers, func(r rehearsal) error {
			var requests, commands atomic.Int64
			r.Intercept(func(call practice.Call) practice.Fault {
				switch {
				case call.After:
				case call.Host == "":
					requests.Add(1)
				default:
					commands.Add(1)
				}
				return practice.Proceed
			})
			c, err := run(r)
			if err == nil {
				b.print(fmt.Sprint(workers, " workers, ", output), c, "%d MiB, %d API requests, %d SSH commands", c.peakMiB, requests.Load(), commands.Load())
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
