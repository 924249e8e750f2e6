package preflight

import (
	"fmt"
	"time"

	"nodelift/internal/facts"
	"nodelift/internal/finding"
	"nodelift/internal/words"
)

func checkClock(in *Input, h *facts.Host) []finding.Finding {
	const tolerance, serverMargin, widestMargin = 5 * time.Second, time.Second, 30 * time.Second
	clock := h.Details.Clock
	switch {
	case h.Details.Err != nil:
		return One(CouldNotLook("the clock cannot be read").WithEvidence(h.Details.Err.Error()))
	case clock == nil:
		return One(CouldNotLook("date did not print the time"))
	}
	lead, margin, direction := clock.Lead-in.API.ClockLead, clock.Margin+serverMargin, "ahead of"
	if lead < 0 {
		direction = "behind"
	}
	evidence := fmt.Sprintf("It is %s %s the API server's, give or take %s.", words.Duration(lead.Abs()), direction, words.Duration(margin))
	switch {
	case lead.Abs()-margin > tolerance:
		return One(Warning("the clock is off").WithEvidence(evidence).WithRemedy("Start chronyd or systemd-timesyncd. If every host is off alike, do that on the control plane."))
	case margin > widestMargin:
		return One(CouldNotLook("the host answered too slowly for its clock to be compared").WithEvidence(evidence))
	}
	return One(OK("the clock agrees with the API server's").WithEvidence(evidence))
}
