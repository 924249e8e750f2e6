package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"nodelift/internal/event"
	"nodelift/internal/facts"
	"nodelift/internal/host"
	"nodelift/internal/preflight"
	"nodelift/internal/version"
	"nodelift/internal/wait"
	"nodelift/internal/words"
)

// questionTimeout bounds each question to a host. It allows for a slow repository, and for typing a passphrase.
const questionTimeout = 3 * time.Minute

// survey gathers facts from all hosts and the API at once. The gatherers hand their results
// to one goroutine, which alone touches the facts and reports findings as they become possible.
type survey struct {
	*Session
	in       *preflight.Input
	arrivals chan func()
	expected int

	// snapshot is held back until the control-plane hosts have answered, as they decide the target.
	snapshot *facts.API
	matcher  *facts.Matcher
	changed  map[*facts.Host]bool
	reported map[*facts.Host]bool
	shells   map[*facts.Host]host.Host
	// offersFor holds the releases that each host's repositories were last asked for.
	offersFor map[*facts.Host][]version.Version
}

func (s *Session) survey() (*preflight.Input, error) {
	v := &survey{
		Session: s, arrivals: make(chan func(), 4*len(s.hosts)+2),
		changed: map[*facts.Host]bool{}, reported: map[*facts.Host]bool{}, shells: map[*facts.Host]host.Host{}, offersFor: map[*facts.Host][]version.Version{},
	}
	v.in = &preflight.Input{
		Cluster:           &facts.Cluster{Layout: s.layout},
		Began:             time.Now(),
		Rules:             s.platform,
		Choices:           s.config.Choices,
		InventoryWarnings: s.config.Inventory.Warnings(),
	}
	v.gather(v.askAPI)
	for _, m := range s.hosts {
		v.askHost(m)
	}
	if err := v.collect(); err != nil {
		return nil, err
	}
	// A host that answered late may have changed the release.
	v.chooseTarget()
	for _, h := range v.in.Hosts {
		v.askOffers(h)
	}
	v.askEtcd(v.readableControlPlane())
	v.askServers()
	if err := v.collect(); err != nil {
		return nil, err
	}
	v.chooseTarget()
	v.findStrangers()
	v.askImages()
	if need := v.in.PlaybookNeed(); need != nil {
		v.gather(func(ctx context.Context) func() {
			found := v.playbooks.Survey(ctx, *need)
			return func() {
				v.in.Playbooks = found
				v.chooseTarget() // playbooks may install only the versions that they know
			}
		})
	}
	return v.in, v.collect()
}

// collect records what arrives, until nothing more is expected.
func (v *survey) collect() error {
	heartbeat := time.NewTicker(wait.Heartbeat)
	defer heartbeat.Stop()
	for v.expected > 0 {
		select {
		case record := <-v.arrivals:
			record()
			if v.expected--; len(v.arrivals) == 0 {
				v.reportChanged()
			}
		case <-heartbeat.C:
			v.Log.Emit(event.Event{Type: event.Note, Message: "preflight is waiting for " + v.awaited()})
		case <-v.Desk.Working.Done():
			v.expected = 0
		}
	}
	return context.Cause(v.Desk.Working)
}

// gather runs ask in the background. What it returns is run where the facts live.
func (v *survey) gather(ask func(ctx context.Context) (record func())) {
	v.expected++
	go func() {
		ctx, cancel := context.WithTimeout(v.Desk.Working, questionTimeout)
		defer cancel()
		v.arrivals <- ask(ctx)
	}()
}

func inTime(err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("no answer in time: %w", err)
	}
	return err
}

func (v *survey) askAPI(ctx context.Context) func() {
	access, snapshot, err := v.snapshotAPI(ctx)
	return func() {
		v.api = access
		if v.in.APIErr = inTime(err); err == nil {
			v.snapshot = snapshot
		}
		v.changeAll()
	}
}

func (v *survey) askHost(m *member) {
	h := &facts.Host{Host: m.Host, Roles: m.Roles(), Selected: m.selected, Address: m.address, Err: m.err}
	v.in.Hosts = append(v.in.Hosts, h)
	if m.err != nil {
		return
	}
	shell := host.Host{Connection: m.connection}
	v.shells[h] = shell
	v.gather(func(ctx context.Context) func() {
		machine, err := facts.AskMachine(ctx, shell, v.layout, h.Roles.IsNode())
		return func() {
			h.Machine, h.Err, h.Endpoint, h.Warnings = machine, inTime(err), m.connection.Endpoint(), m.connection.Warnings()
			v.changed[h] = true
			v.askDetails(h)
		}
	})
}

func (v *survey) changeAll() {
	for _, h := range v.in.Hosts {
		v.changed[h] = true
	}
}

func (v *survey) chooseTarget() {
	v.platform = v.platform.Recognise(v.in)
	if v.in.Rules = v.platform; v.in.Operation != preflight.Roll {
		v.in.Aim(v.platform.Route(v.in))
	}
}

func (v *survey) reportChanged() {
	opening := v.snapshot != nil && v.in.API == nil && !slices.ContainsFunc(v.in.ControlPlane(), func(h *facts.Host) bool { return !h.Answered() })
	if opening {
		v.in.API, v.matcher = v.snapshot, facts.NewMatcher(v.snapshot.Nodes)
		v.changeAll()
	}
	changed := slices.DeleteFunc(slices.Clone(v.in.Hosts), func(h *facts.Host) bool { return !v.changed[h] || !h.Answered() })
	clear(v.changed)
	for _, h := range changed {
		v.match(h)
	}
	if opening {
		v.chooseTarget()
	}
	for _, h := range changed {
		if v.askOffers(h); h.Selected && !v.reported[h] {
			v.report(h)
		}
	}
}

func (v *survey) match(h *facts.Host) {
	if v.matcher == nil || !h.Roles.IsNode() || h.Node != nil || h.NodeErr != nil {
		return
	}
	if v.matcher.Match(h); h.Node != nil && h.Selected {
		v.nodes.follow(h.Node.Name, h.Name)
	}
}

func (v *survey) report(h *facts.Host) {
	findings, complete := preflight.Host(v.in, h)
	e := event.Event{Type: event.HostChecked, Host: h.Name, Findings: findings}
	if v.reported[h] = complete; complete {
		e.Message = headline(findings)
	}
	v.Log.Emit(e)
}

func (v *survey) awaited() string {
	var names []string
	if v.snapshot == nil && v.in.APIErr == nil {
		names = append(names, "the API")
	}
	for _, h := range v.in.Hosts {
		if !h.Answered() || (h.Selected && !v.reported[h]) {
			names = append(names, h.Name)
		}
	}
	if len(names) == 0 {
		return "package repositories, the control plane or Ansible"
	}
	return words.List(names, 5)
}
