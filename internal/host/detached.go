package host

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"nodelift/internal/wait"
)

const (
	commandsDir = StateDir + "/commands"
	// commandLock is held for as long as a detached command runs, so they never overlap.
	commandLock = commandsDir + "/lock"
	// lockWait makes following a command a long poll that returns the moment it ends.
	lockWait = "flock -w 3 " + commandLock + " true"

	// BusyProbe succeeds while a detached command is running.
	BusyProbe = "[ -e " + commandLock + " ] && ! flock -n " + commandLock + " true"
)

// supervisor runs the script once, however often it is launched, and leaves its output and exit status.
const supervisor = `[ ! -e "$1.log" ] || exit 0
sh "$1.sh" >"$1.log" 2>&1
echo $? >"$1.part"
mv -f "$1.part" "$1.exit"`

// Command is a long command that must not be cut off by a lost connection.
type Command struct {
	// Name goes into the names of its files on the host.
	Name string
	// For completes the sentence "waiting for …".
	For     string
	Script  string
	Timeout time.Duration
}

// Detach runs the command in a session of its own and follows it to its end.
// If ctx ends or the deadline passes, the command carries on.
func (h Host) Detach(ctx context.Context, report wait.Reporter, c Command) error {
	base := fmt.Sprintf("%s/%s-%s-%s", commandsDir, time.Now().UTC().Format("20060102-150405"), c.Name, strings.ToLower(rand.Text()[:6]))
	launch := makeStateDir + "mkdir -p " + commandsDir + "\n" +
		fmt.Sprintf("[ -e %[1]s.sh ] || { %[2]smv -f %[1]s.new %[1]s.sh; }\n", base, Decode([]byte(c.Script), ">"+base+".new")) +
		fmt.Sprintf("cd /\nsetsid flock -o %s sh -c %s sh %s </dev/null >/dev/null 2>&1 &\n", commandLock, Quote(supervisor), base)
	launched := false
	return wait.Until(ctx, report, wait.Condition{For: c.For, Timeout: c.Timeout, Probe: func(ctx context.Context) (string, error) {
		if !launched {
			if err := h.Do(ctx, launch); err != nil {
				return "", err
			}
			launched = true
			return "starting", nil
		}
		return h.follow(ctx, base)
	}})
}

func (h Host) follow(ctx context.Context, base string) (missing string, err error) {
	// Probes run in the order of their names, and this order tells a dead command from one that just ended.
	answers, err := h.Ask(ctx, Probes{
		"1-started": "[ -e " + base + ".log ]",
		"2-idle":    lockWait,
		"3-exit":    Cat(base + ".exit"),
		"4-log":     "tail -n 40 " + base + ".log",
	})
	if err != nil {
		return "", err
	}
	log := answers["4-log"].Text
	if answers["3-exit"].OK {
		if code, err := strconv.Atoi(answers.Line("3-exit")); err != nil || code != 0 {
			return "", fmt.Errorf("%w\nThe whole output is in %s.log", &ExitError{Code: code, Output: "\n" + LastLines(log, 12)}, base)
		}
		return "", nil
	}
	if answers["1-started"].OK && answers["2-idle"].OK {
		return "", errors.New("the command was killed before it ended, perhaps by a reboot; its output is in " + base + ".log")
	}
	if line := LastLines(log, 1); line != "" {
		return line, nil
	}
	return "starting", nil
}

// AwaitIdle waits for a detached command that an earlier run left behind.
func (h Host) AwaitIdle(ctx context.Context, report wait.Reporter, timeout time.Duration) error {
	return wait.Until(ctx, report, wait.Condition{For: "an earlier run's command to end", Timeout: timeout, Probe: func(ctx context.Context) (string, error) {
		answers, err := h.Ask(ctx, Probes{"idle": lockWait})
		if err != nil || answers["idle"].OK {
			return "", err
		}
		return "it still holds " + commandLock, nil
	}})
}
