package event

import "strings"

// Diagnosis says why a step failed, as far as that is known, and what to do.
type Diagnosis struct {
	// ID, Cause and Next are empty for a cause that is not recognised.
	ID       string   `json:"id,omitempty"`
	Cause    string   `json:"cause,omitempty"`
	Next     string   `json:"next,omitempty"`
	Evidence []string `json:"evidence"`
	// WayBack is set when the host stays out of service, and says how to undo its upgrade.
	WayBack string `json:"way_back,omitempty"`
}

// Text returns the lines that follow the failure's own message. Evidence that it quotes already is left out.
func (d *Diagnosis) Text(failure string) string {
	var text strings.Builder
	for _, line := range d.Evidence {
		if _, quoted, found := strings.Cut(line, "says: "); !found || !strings.Contains(failure, quoted) {
			text.WriteString("\n- " + line)
		}
	}
	if d.Cause != "" {
		text.WriteString("\nCause: " + d.Cause + "\nNext: " + d.Next)
	}
	return text.String()
}
