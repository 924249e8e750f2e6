package facts

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"

	"nodelift/internal/drain"
)

// MarkAnnotation is set in the same patch as nodelift's cordon, and removed with it.
const MarkAnnotation = "nodelift/in-progress"

// Mark tells nodelift's cordon from the operator's, and lets any later run finish the node.
type Mark struct {
	Run       string `json:"run"`
	Operation string `json:"operation"`
	Target    string `json:"target,omitempty"`
	// WasCordoned is true when the operator had cordoned the node, which then stays so.
	WasCordoned bool             `json:"wasCordoned"`
	Workloads   []drain.Workload `json:"workloads,omitempty"`
}

// MarkOf returns the Node's mark, or nil.
func MarkOf(node *corev1.Node) *Mark {
	text, found := node.Annotations[MarkAnnotation]
	if !found {
		return nil
	}
	var mark Mark
	if json.Unmarshal([]byte(text), &mark) != nil {
		return &Mark{WasCordoned: true} // never lift a cordon that may not be ours
	}
	return &mark
}

// Annotation returns the value of MarkAnnotation.
func (m *Mark) Annotation() *string {
	text, _ := json.Marshal(m) // plain strings and numbers cannot fail
	return new(string(text))
}
