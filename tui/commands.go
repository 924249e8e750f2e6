package tui

import (
	"cmp"

	"nodelift/internal/event"
)

func unless(reason string, applies func(*model) bool) func(*model) string {
	return func(m *model) string {
		if applies(m) {
			return ""
		}
		return reason
	}
}

func needs(reason string, kinds ...event.QuestionKind) func(*model) string {
	return unless(reason, func(m *model) bool { return m.asks(kinds...) })
}

func (m *model) cannotAccept() string {
	switch {
	case m.asks(event.AskBlocked):
		return "preflight found blockers"
	case !m.asks(event.AskPlan):
		return "no plan is waiting for consent"
	case m.plan != nil && len(m.plan.Phases) == 0:
		return "the plan is empty"
	case !m.draft.empty():
		return "the plan lacks your choices; press c"
	case m.screen != planScreen && m.reached(planScreen):
		return "read the plan first (tab)"
	}
	return ""
}

func (m *model) cannotRunNode() string {
	switch {
	case !m.asks(event.AskStep):
		return "no step is proposed"
	case m.question.Host == "":
		return "this step runs on several hosts at once"
	}
	return ""
}

func (m *model) cannotPause() string {
	switch {
	case !m.underWay() || m.stopping || m.question != nil:
		return "no steps are running"
	case m.pausing:
		return "the next step will ask"
	}
	return ""
}

func (m *model) underWay() bool { return m.consented && m.outcome == nil }

// askedAbout names the step in question, as in "drain on node1".
func (m *model) askedAbout() string {
	return m.question.Step + " on " + cmp.Or(m.question.Host, "all hosts of this phase")
}

func choose(choice event.Choice) func(*model) {
	return func(m *model) { m.answer(event.Answer{Choice: choice}) }
}

// answer closes the question here and now, so that a repeated key cannot answer it twice.
func (m *model) answer(answer event.Answer) {
	m.consented = m.consented || m.asks(event.AskPlan) && answer.Choice == event.ChooseYes
	if m.asks(event.AskPlan, event.AskBlocked) {
		m.replanning = answer.Choice == event.ChooseRecheck && m.screen == planScreen
	}
	answer.LeftOut, answer.Target = m.leftOut(), m.draft.target
	m.commands.Answer(m.question.Question.ID, answer)
	m.question = nil
	m.forgetInput()
}

func (m *model) pause() {
	m.commands.Pause()
	m.pausing = true
}

// stop also leaves, unless there is a run under way to see to its end.
func (m *model) stop() {
	if m.outcome == nil {
		m.commands.Stop()
		m.stopping, m.question = true, nil
	}
	m.leaving = !m.underWay()
}
