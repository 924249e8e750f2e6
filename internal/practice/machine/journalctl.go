package machine

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"nodelift/internal/practice/shell"
	"nodelift/internal/practice/sim"
)

func (m *Machine) journalctl(p *shell.Process, o shell.Options) error {
	count, err := strconv.ParseUint(o.Get("n", "999999"), 10, 31)
	if err != nil || len(o.All("u")) != 1 || o.Get("o", "") != "cat" || len(o.Operands) > 0 {
		return shell.Refusef("anything but the last lines of one unit with -o cat")
	}
	if !p.FS.Root {
		return p.Failf(1, "No journal files were opened due to insufficient permissions.")
	}
	since, err := parseSince(o.Get("since", "@0"))
	if err != nil {
		return p.Failf(1, "Failed to parse timestamp: %s", o.Get("since", ""))
	}
	m.mu.Lock()
	lines := slices.Clone(m.unit(o.Get("u", "")).journal.All())
	m.mu.Unlock()
	lines = slices.DeleteFunc(lines, func(line sim.Line) bool { return line.Time.Before(since) })
	for _, line := range lines[max(0, len(lines)-int(count)):] {
		p.Linef("%s", line.Text)
	}
	return nil
}

func parseSince(text string) (time.Time, error) {
	if epoch, ok := strings.CutPrefix(text, "@"); ok {
		seconds, err := strconv.ParseInt(epoch, 10, 64)
		return time.Unix(seconds, 0), err
	}
	return time.Parse(time.DateTime, text)
}
