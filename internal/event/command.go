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
	AskBlocked QuestionKind = "blocked"  // preflight has blockers: ChooseRecheck
	AskPlan    QuestionKind = "plan"     // consent to the plan: ChooseYes, ChooseRecheck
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
}

// Choice is a reply to a question.
type Choice string

const (
	ChooseYes     Choice = "yes"
	ChooseNo      Choice = "no"
	ChooseRecheck Choice = "recheck"
	ChooseStep    Choice = "step" // this step only
	ChooseNode    Choice = "node" // the rest of this host's job
	ChooseAll     Choice = "all"  // all the rest
	ChooseRetry   Choice = "retry"
	ChooseExtend  Choice = "extend" // retry with twice the deadline
	ChooseSkip    Choice = "skip"   // go on without this host
)

// Answer carries the operator's choice. Secret never becomes part of an event.
type Answer struct {
	Choice Choice
	Secret string
}
