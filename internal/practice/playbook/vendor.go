// Package playbook stands in for the vendors' upgrade playbooks: Kubespray's, and openshift-ansible's
// with the faults of the release that the field failures came from.
package playbook

import (
	"errors"
	"slices"
	"strings"
	"sync"

	"nodelift/internal/practice/ansible"
	"nodelift/internal/practice/machine"
	"nodelift/internal/practice/shell"
	"nodelift/internal/practice/sim"
)

// Finder makes a playbook of a file's content, or returns nil.
type Finder func(content string) (name string, play func(*ansible.Run))

// Vendor is the playbooks of one cluster, and the mishaps arranged for them.
type Vendor struct {
	World *sim.World
	Find  Finder
	// Inventory returns what the playbook host has in its default inventory.
	Inventory func() ([]byte, error)

	mu      sync.Mutex
	runs    []string
	mishaps []mishap
}

// mishap befalls the next task whose name contains the text.
type mishap struct {
	task   string
	happen func() error
}

// Install gives a machine Ansible's programs. Call it before anything runs.
func (v *Vendor) Install(m *machine.Machine) {
	for name, program := range map[string]shell.Program{"ansible": ansible.AdHoc(), "ansible-playbook": ansible.PlaybookCommand(v.find)} {
		m.Shell.AddPackaged(name, func(p *shell.Process) error {
			if err := v.CopyInventory(m); err != nil {
				return err
			}
			return program(p)
		})
	}
}

// CopyInventory brings a machine's default inventory up to date.
func (v *Vendor) CopyInventory(m *machine.Machine) error {
	text, err := v.Inventory()
	if err != nil {
		return err
	}
	return m.Files.Put(ansible.DefaultInventory, string(text), 0o644)
}

func (v *Vendor) find(content string) func(*ansible.Run) {
	name, play := v.Find(content)
	if play == nil {
		return nil
	}
	return func(a *ansible.Run) {
		v.mu.Lock()
		v.runs = append(v.runs, name)
		v.mu.Unlock()
		v.World.Changef("playbook", "%s", name)
		a.Before = v.before
		play(a)
	}
}

// Runs returns the file names of the playbooks that have begun, in order.
func (v *Vendor) Runs() []string {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.Clone(v.runs)
}

// FailOnce fails the next task whose name contains the text.
func (v *Vendor) FailOnce(task string) {
	v.arrange(task, func() error { return errors.New("Unable to connect to the server: unexpected EOF") }) //nolint:staticcheck // oc's own words
}

// Hold keeps the next task whose name contains the text silent until resume is called.
func (v *Vendor) Hold(task string) (resume func()) {
	resumed, world := make(chan struct{}), v.World.Context()
	v.arrange(task, func() error {
		select {
		case <-resumed:
		case <-world.Done():
		}
		return world.Err()
	})
	return sync.OnceFunc(func() { close(resumed) })
}

func (v *Vendor) arrange(task string, happen func() error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.mishaps = append(v.mishaps, mishap{task, happen})
}

func (v *Vendor) before(task string) error {
	happen := func() error { return nil }
	v.mu.Lock()
	if i := slices.IndexFunc(v.mishaps, func(m mishap) bool { return strings.Contains(task, m.task) }); i >= 0 {
		happen = v.mishaps[i].happen
		v.mishaps = slices.Delete(v.mishaps, i, i+1)
	}
	v.mu.Unlock()
	return happen()
}
