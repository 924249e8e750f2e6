package session

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"nodelift/internal/alike"
	"nodelift/internal/drain"
	"nodelift/internal/event"
	"nodelift/internal/preflight"
	"nodelift/internal/version"
	"nodelift/internal/words"
)

// What an operator at the terminal can change before consent. Each choice is one that a flag or command
// could have made, and counts only once preflight has run with it.

// choices is the state of those that the configuration does not hold.
type choices struct {
	// everyone is the hosts that the run began with, and leftOut the selected ones that are out since.
	everyone []*member
	leftOut  []string
	// offersTargets is true for an upgrade that began without a target.
	offersTargets bool
	// resume, while a fix runs aside, takes the session back to what it was doing. fixed lists the checks of those that ran.
	resume func()
	fixed  []string
}

func (s *Session) options(r *review) event.Options {
	if s.config.Operation == preflight.Rollback || r.repairOnly {
		return event.Options{}
	}
	// Between hops the first consent still holds, and nothing would ask again. So the run may then only shrink.
	mayGrow := s.finishedHop == nil
	options := event.Options{CanLeaveOut: true, CanFix: mayGrow && s.config.Operation != preflight.Fix, Aside: s.resume != nil}
	if r.blocked() {
		options.Losses = len(bySubject(r.in.RefusedLosses()))
	}
	if s.offersTargets && mayGrow && !options.Aside {
		options.Target = r.in.Final().Minor().String()
		for _, release := range r.in.Reachable() {
			options.Targets = append(options.Targets, release.String())
		}
		if len(options.Targets) > 0 && !slices.Contains(options.Targets, options.Target) { // a patch of the present release is unfinished
			options.Targets = slices.Insert(options.Targets, 0, options.Target)
		}
	}
	return options
}

// reconsider does what an answer other than consent asks for, as far as that was on offer.
func (s *Session) reconsider(r *review, offered event.Options, answer event.Answer) error {
	if s.finishedHop != nil {
		answer.LeftOut = slices.Concat(answer.LeftOut, s.leftOut)
	}
	if offered.CanLeaveOut {
		s.leaveOut(answer.LeftOut)
	}
	target := r.in.Target
	if slices.Contains(offered.Targets, answer.Target) {
		target = version.Of(answer.Target)
		s.config.Requested = target
	}
	switch {
	case answer.Choice == event.ChooseLosses:
		return s.askAboutLosses(r.in.RefusedLosses())
	case answer.Choice == event.ChooseNo && offered.Aside:
		s.resume()
	case answer.Choice == event.ChooseFix && offered.CanFix && slices.Contains(preflight.Fixable, answer.Check):
		s.turnAside(answer.Check, target)
	}
	return nil
}

// leaveOut does to the named hosts what --limit would have done, and takes all others back.
func (s *Session) leaveOut(names []string) {
	s.hosts, s.leftOut = nil, nil
	for _, original := range s.everyone {
		m := *original
		if m.selected && slices.Contains(names, m.Name) {
			m.selected, s.leftOut = false, append(s.leftOut, m.Name)
		}
		if m.selected || s.needs(m.Host) {
			s.hosts = append(s.hosts, &m)
		}
	}
}

// turnAside makes the session a fix until resume is called.
func (s *Session) turnAside(check string, target version.Version) {
	before, leftOut := s.config.Choices, s.leftOut
	s.config.Operation, s.config.Fixing, s.config.Requested = preflight.Fix, []string{check}, target
	s.resume = func() {
		before.Consent = s.config.Consent
		s.config.Choices, s.resume = before, nil
		s.leaveOut(leftOut)
	}
}

// endAside follows a fix that has done its work. What was approved for it is not approved for the rest.
func (s *Session) endAside() {
	s.fixed = append(s.fixed, s.config.Fixing...)
	s.Desk.Pause()
	clear(s.recaps)
	s.resume()
}

// withChoices adds to a run's closing words what the command line does not show.
func (s *Session) withChoices(message string, outcome *event.Outcome) string {
	if len(s.fixed) > 0 {
		outcome.Changed = true
		message = strings.Replace(message, "Nothing was changed.", "", 1)
		message = strings.TrimSpace(message) + "\nThe fix for " + strings.Join(s.fixed, " and ") + " was applied."
	}
	if s.resume != nil && outcome.Next != "" {
		outcome.Next += "\nThis was the fix for " + s.config.Fixing[0] + ", and nothing after it was begun."
	}
	if len(s.leftOut) > 0 {
		message += "\nLeft out: " + words.List(s.leftOut, 10) + ". Another run includes them, unless --limit leaves them out."
	}
	return message
}

func (s *Session) askAboutLosses(losses []drain.Loss) error {
	consent := drain.Consent{}
	maps.Copy(consent, s.config.Consent)
	subjects := bySubject(losses)
	for i, lost := range subjects {
		flag, subject := lost[0].Flag, lost[0].Subject
		answer, err := s.Desk.Ask(event.Event{
			Message:  fmt.Sprintf("%d of %d: accept this loss, as %s would?\n%s", i+1, len(subjects), drain.Flags(lost), drain.Describe(lost)),
			Question: &event.Question{Kind: event.AskLoss},
		})
		if err != nil {
			return err
		}
		if answer.Choice == event.ChooseYes {
			consent[flag] = append(slices.Clone(consent[flag]), subject)
		}
	}
	s.config.Consent = consent
	return nil
}

// bySubject gathers the losses that one consent covers.
func bySubject(losses []drain.Loss) [][]drain.Loss {
	return alike.Groups(losses, func(l drain.Loss) drain.Loss { return drain.Loss{Flag: l.Flag, Subject: l.Subject} })
}
