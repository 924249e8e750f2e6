package event

// Commands is all that a front end can tell a run. No method blocks.
type Commands interface {
	// Answer replies to the open question. A reply to any other question is dropped.
	Answer(question int, answer Answer)
	// Pause withdraws ChooseNode and ChooseAll, so that the next step asks again.
	Pause()
	// Stop starts nothing new. A node in hand goes back into service if it is still as it was,
	// and is finished otherwise. A second call abandons the nodes where they are.
	Stop()
}

// QuestionKind says what is asked. Each constant lists the choices that it takes;
// Commands.Stop is always possible too.
type QuestionKind string

const (
	AskSecret  QuestionKind = "secret"   // ChooseYes with Answer.Secret, ChooseNo
	AskHostKey QuestionKind = "host-key" // ChooseYes, ChooseNo
	AskBlocked QuestionKind = "blocked"  // preflight has blockers: ChooseRecheck, and what its Options allow
	AskPlan    QuestionKind = "plan"     // consent to the plan: ChooseYes, ChooseRecheck, and what its Options allow
	AskLoss    QuestionKind = "loss"     // consent to losing the pods or data that the message lists: ChooseYes, ChooseNo
	AskStep    QuestionKind = "step"     // ChooseStep, ChooseNode, ChooseAll
	AskFailure QuestionKind = "failure"  // a step failed: ChooseRetry, and ChooseExtend and ChooseSkip if it says so
)

// Question is something that the run waits on until it is answered. The event's Host and Step say
// what it concerns, and its Message is the question. A step that runs on all hosts at once has no Host.
type Question struct {
	ID        int          `json:"id"`
	Kind      QuestionKind `json:"kind"`
	Step      *Step        `json:"step,omitempty"` // with AskStep and AskFailure
	CanExtend bool         `json:"can_extend,omitempty"`
	CanSkip   bool         `json:"can_skip,omitempty"`
	Options
}

// Options are the ways in which the operator can change the run before consenting to it.
type Options struct {
	// CanLeaveOut allows Answer.LeftOut.
	CanLeaveOut bool `json:"can_leave_out,omitempty"`
	// Targets lists what Answer.Target can be, and Target is the one of them that is planned now.
	Targets []string `json:"targets,omitempty"`
	Target  string   `json:"target,omitempty"`
	// CanFix allows ChooseFix. Aside is true for the plan of such a fix, which ChooseNo leaves.
	CanFix bool `json:"can_fix,omitempty"`
	Aside  bool `json:"aside,omitempty"`
	// Losses counts the questions that ChooseLosses would ask.
	Losses int `json:"losses,omitempty"`
}

// Choice is a reply to a question.
type Choice string

const (
	ChooseYes     Choice = "yes"
	ChooseNo      Choice = "no"
	ChooseRecheck Choice = "recheck"
	ChooseFix     Choice = "fix"    // plan the fix for Answer.Check, and come back afterwards
	ChooseLosses  Choice = "losses" // ask about each loss that lacks consent
	ChooseStep    Choice = "step"   // this step only
	ChooseNode    Choice = "node"   // the rest of this host's job
	ChooseAll     Choice = "all"    // all the rest
	ChooseRetry   Choice = "retry"
	ChooseExtend  Choice = "extend" // retry with twice the deadline
	ChooseSkip    Choice = "skip"   // go on without this host
)

// Answer carries the operator's choice. Secret never becomes part of an event.
type Answer struct {
	Choice Choice
	Secret string
	Check  string
	// LeftOut is every host to leave out, and Target the version to go to. They count from the next preflight on.
	LeftOut []string
	Target  string
}
