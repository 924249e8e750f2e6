package host

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"
)

// Process identifies one start of a service: PIDs are reused, start times are not.
type Process struct{ PID, StartedMonotonic string }

// Unit is a systemd service's state.
type Unit struct {
	Loaded                        bool
	ActiveState, SubState, Result string
	// Process is the main process, or the last one if none is running.
	Process Process
	// Started is by the host's clock, in whole seconds.
	Started      time.Time
	Running      bool
	ExitStatus   string
	RestartDelay time.Duration
}

// UnitProbe prints what ParseUnit reads.
func UnitProbe(name string) string {
	return "TZ=UTC systemctl show -p LoadState -p ActiveState -p SubState -p Result -p MainPID -p ExecMainPID -p ExecMainStatus" +
		" -p ExecMainStartTimestamp -p ExecMainStartTimestampMonotonic -p RestartUSec " + Quote(name)
}

// ParseUnit reads the output of UnitProbe.
func ParseUnit(text string) Unit {
	p := Properties(text)
	started, _ := time.Parse("Mon 2006-01-02 15:04:05 MST", p["ExecMainStartTimestamp"])
	delay, _ := time.ParseDuration(strings.NewReplacer("min", "m", " ", "").Replace(p["RestartUSec"]))
	return Unit{
		Loaded:       p["LoadState"] == "loaded",
		ActiveState:  p["ActiveState"],
		SubState:     p["SubState"],
		Result:       p["Result"],
		Process:      Process{PID: p["ExecMainPID"], StartedMonotonic: p["ExecMainStartTimestampMonotonic"]},
		Started:      started,
		Running:      p["MainPID"] != "" && p["MainPID"] != "0",
		ExitStatus:   p["ExecMainStatus"],
		RestartDelay: delay,
	}
}

// Properties reads KEY=value lines, as systemctl show prints them.
func Properties(text string) map[string]string {
	properties := map[string]string{}
	for line := range strings.Lines(text) {
		if key, value, ok := strings.Cut(strings.TrimSpace(line), "="); ok {
			properties[key] = value
		}
	}
	return properties
}

// Active reports whether the service has started and is running.
func (u Unit) Active() bool { return u.ActiveState == "active" && u.Running }

// State is the state as systemctl status words it.
func (u Unit) State() string { return fmt.Sprintf("%s (%s)", u.ActiveState, u.SubState) }

// Unit returns a service's state now.
func (h Host) Unit(ctx context.Context, name string) (Unit, error) {
	text, err := h.Output(ctx, UnitProbe(name))
	return ParseUnit(text), err
}

// UnitLogProbe prints the end of a service's log; enough of it that a usage text cannot bury the error.
func UnitLogProbe(name string) string {
	return "journalctl -u " + Quote(name) + " --no-pager -o cat -n 500"
}

var (
	fatalLine = regexp.MustCompile(`^F\d{4} |"command failed"|^(?i:error|fatal|panic):|unknown flag|Failed at step `)
	errorLine = regexp.MustCompile(`^E\d{4} `)
)

// FatalLine picks the line of a service's log that says why it ended. Failing that, it
// returns the last error, and failing that the last lines.
func FatalLine(log string) string {
	var fatal, lastError string
	for line := range strings.Lines(log) {
		if fatalLine.MatchString(line) {
			fatal = line
		} else if errorLine.MatchString(line) {
			lastError = line
		}
	}
	switch {
	case fatal != "":
		return strings.TrimSpace(fatal)
	case lastError != "":
		return strings.TrimSpace(lastError)
	}
	return LastLines(log, 5)
}
