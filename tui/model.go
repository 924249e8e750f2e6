package tui

import (
	"slices"
	"time"

	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"

	"nodelift/internal/event"
)

// readInterval lets events gather, so that a burst of them costs one frame.
const readInterval = 30 * time.Millisecond

type (
	eventsMsg []event.Event
	clockMsg  time.Time
)

// model is the run as far as it is known, and what the operator is looking at.
type model struct {
	state
	next     func(from int) []event.Event
	seen     int
	commands event.Commands

	width, height int
	screen        screen
	overlay       overlay
	// position is the first line of each page of text.
	position        [screenCount]int
	overlayPosition int
	// scrolled is set once the operator moves in the details, which then stop following a command's output.
	scrolled bool
	// opened is the row whose details cover the screen.
	opened    *host
	selection [listCount]*host
	// byCheck and planByHost turn the Preflight and the Plan screen round.
	byCheck, planByHost bool
	// replanning is set while a preflight runs that was asked for on the Plan screen, so as to return there.
	replanning bool
	filter     filter
	filtered   [listCount][]*host
	// browsing is set once the operator moves the selection, which then stops following the run.
	browsing bool
	// pages keeps the long pages, whose cost grows with the cluster, from frame to frame.
	pages map[screen][]string

	draft    draft
	bindings []binding
	armed    *binding // waits for confirmation
	notice   string   // why the last key did nothing
	secret   textinput.Model
	pausing  bool
	leaving  bool
	// suspending is set with leaving when the operator means to come back.
	suspending bool
}

func newModel(next func(from int) []event.Event, commands event.Commands) *model {
	m := &model{
		state: newState(), next: next, commands: commands,
		width: defaultWidth, height: defaultHeight,
		pages: map[screen][]string{}, bindings: bindings(), secret: newSecretInput(), filter: filter{search: newInput()},
	}
	if commands == nil {
		m.bindings = watchBindings()
	}
	return m
}

func (m *model) Init() tea.Cmd {
	return tea.Batch(m.read(0), tick())
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case eventsMsg:
		m.receive(msg)
		if len(msg) > 0 && m.outcome == nil {
			cmd = m.read(readInterval)
		}
	case clockMsg:
		m.advance(time.Time(msg))
		cmd = tick()
	case tea.WindowSizeMsg:
		// A serial console reports no size.
		if msg.Width > 0 && msg.Height > 0 {
			m.width, m.height = msg.Width, msg.Height
			clear(m.pages)
		}
	case tea.KeyMsg:
		m.input(msg)
	}
	m.filtered = [listCount][]*host{}
	if m.leaving {
		return m, tea.Quit
	}
	return m, cmd
}

func (m *model) read(after time.Duration) tea.Cmd {
	from := m.seen
	return tea.Tick(after, func(time.Time) tea.Msg { return eventsMsg(m.next(from)) })
}

func tick() tea.Cmd {
	return tea.Tick(time.Second, func(now time.Time) tea.Msg { return clockMsg(now) })
}

func (m *model) receive(events []event.Event) {
	m.seen += len(events)
	for _, e := range events {
		m.apply(e)
		m.react(e)
	}
	if m.question == nil {
		m.follow(m.firstBusy())
	}
}

// firstBusy prefers a node in hand to one that only prepares for its turn.
func (m *model) firstBusy() (first *host) {
	for _, h := range m.walkRows {
		if (first == nil || h.inHand) && h.busy() {
			if first = h; h.inHand {
				break
			}
		}
	}
	return first
}

// follow selects a row of the walk, if there is one and the operator is not looking at another.
func (m *model) follow(h *host) {
	if h != nil && !m.browsing && m.overlay != detailOverlay {
		m.selection[walkList] = h
	}
}

// react turns the operator's view to what an event has made important.
func (m *model) react(e event.Event) {
	switch e.Type {
	case event.PreflightStarted:
		m.browsing = false
		m.show(preflightScreen)
	case event.PreflightDone:
		m.draft = draft{}
		m.rankPreflight()
	case event.Planned:
		m.position[planScreen], m.selection[walkList], m.planByHost = 0, nil, false
		clear(m.pages)
	case event.PhaseStarted:
		if m.phase == 0 {
			m.browsing = false
			m.forgetFilter()
			m.show(walkScreen)
		}
	case event.Asked:
		m.forgetInput()
		m.pausing = false
		m.filter.typing = m.filter.typing && !m.asks(event.AskSecret)
		if m.asks(event.AskFailure) && m.reached(walkScreen) {
			m.forgetFilter()
			m.show(walkScreen)
		}
		if m.asks(event.AskPlan) && (e.Question.Aside || m.replanning) && m.reached(planScreen) {
			m.show(planScreen)
		}
		if h := m.hostInQuestion(); h != nil && m.consented {
			m.browsing = false
			m.follow(h)
		}
	case event.Answered, event.Stopping:
		m.forgetInput()
	case event.RunFinished:
		m.forgetInput()
		m.show(endScreen)
		m.leaving = !m.consented && m.outcome.Result == event.Stopped
	}
}

// rankPreflight puts the worst hosts first. It waits for the last finding, so that rows do not jump.
func (m *model) rankPreflight() {
	slices.SortFunc(m.preflightRows[1:], worseFirst)
	if !m.browsing && m.overlay != detailOverlay {
		m.selection[hostList], m.selection[checkList] = slices.MinFunc(m.preflightRows, worseFirst), nil
	}
}

// forgetFilter spares a search that is being typed, whose next keys would otherwise be commands.
func (m *model) forgetFilter() {
	if !m.filter.typing {
		m.filter.clear()
	}
}
