package host

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	"nodelift/internal/event"
	"nodelift/internal/wait"
)

const (
	commandsDir = StateDir + "/commands"
	// lockFile, in a commands directory, is held for as long as a detached command runs, so they never overlap.
	lockFile = "/lock"

	// A command's output is read this often, in seconds: more so where it has a reader of its own.
	idlePoll, livePoll = 3, 1

	// BusyProbe succeeds while a detached command is running.
	BusyProbe = "[ -e " + commandsDir + lockFile + " ] && ! flock -n " + commandsDir + lockFile + " true"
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

	// Key, if set, lets a later call, or a later run, find the command again: one that is still going is followed,
	// one that succeeded is not repeated, and only one that failed is started anew.
	Key string
	// StateDir, if set, is used in place of the system's, for a command that does not run as root.
	StateDir string
	// Reader, if set, makes more of the output than its last lines.
	Reader LogReader
}

// LogReader makes sense of a command's output.
type LogReader interface {
	// Probes read the log, whose path is already quoted.
	Probes(log string) Probes
	// Progress says what the command is doing. Failure says why it failed.
	Progress(Answers) string
	Failure(Answers) string
}

type tailReader struct{}

func (tailReader) Probes(log string) Probes  { return Probes{"tail": "tail -n 40 " + log} }
func (tailReader) Progress(a Answers) string { return LastLines(wholeLines(a["tail"].Text), 1) }
func (tailReader) Failure(a Answers) string  { return LastLines(a["tail"].Text, 12) }

// detached is one attempt at a command. Its files are base.sh, base.log and base.exit.
type detached struct {
	Host
	Command
	dir, base string
	poll      int
	output    outputCursor
	// announced is true once the run has been told that the command is running.
	announced bool
}

// Detach runs the command in a session of its own and follows it to its end.
// If ctx ends or the deadline passes, the command carries on.
func (h Host) Detach(ctx context.Context, report wait.Reporter, c Command) error {
	if c.StateDir == "" {
		c.StateDir = StateDir
	}
	d := detached{Host: h, Command: c, dir: c.StateDir + "/commands", poll: livePoll}
	if c.Reader == nil {
		d.Reader, d.poll = tailReader{}, idlePoll
	}
	d.base = fmt.Sprintf("%s/%s-%s-%s", d.dir, time.Now().UTC().Format("20060102-150405"), c.Name, strings.ToLower(rand.Text()[:6]))
	launched := false
	return wait.Until(ctx, report, wait.Condition{For: c.For, Timeout: c.Timeout, Probe: func(ctx context.Context) (string, error) {
		if launched {
			return d.follow(ctx, report)
		}
		base, err := h.Output(ctx, d.launchScript())
		if launched = err == nil; launched && strings.TrimSpace(base) != d.base {
			d.base = strings.TrimSpace(base)
			report.Note("taking up the command that was started earlier; its output is in " + d.base + ".log")
		}
		return "starting", err
	}})
}

// launchScript prints the base of the attempt to follow. It is safe to repeat.
func (d *detached) launchScript() string {
	lock := Quote(d.dir + lockFile)
	script := fmt.Sprintf("mkdir -p -m 700 %s\nmkdir -p %s\nbase=%s\n", Quote(d.StateDir), Quote(d.dir), Quote(d.base))
	if d.Key != "" {
		script += fmt.Sprintf(`if earlier=$(cat %[1]s 2>/dev/null) && [ -e "$earlier.sh" ]; then
  if flock -n %[2]s true; then running=no; else running=yes; fi
  if [ -e "$earlier.exit" ]; then
    [ "$(cat "$earlier.exit")" != 0 ] || base=$earlier
  elif [ $running = yes ] || [ ! -e "$earlier.log" ]; then
    base=$earlier
  fi
fi
echo "$base" >%[1]s
`, Quote(d.dir+"/"+d.Key+".latest"), lock)
	}
	return script + `[ -e "$base.sh" ] || { ` + Decode([]byte(d.Script), `>"$base.new"`) + `mv -f "$base.new" "$base.sh"; }` +
		fmt.Sprintf("\ncd /\nsetsid flock -o %s sh -c %s sh \"$base\" </dev/null >/dev/null 2>&1 &\necho \"$base\"\n", lock, Quote(supervisor))
}

// awaitLock makes following a command a long poll that returns the moment it ends.
func awaitLock(dir string, seconds int) string {
	return fmt.Sprintf("flock -w %d %s true", seconds, Quote(dir+lockFile))
}

func (d *detached) follow(ctx context.Context, report wait.Reporter) (missing string, err error) {
	log := d.base + ".log"
	// Probes run in the order of their names, and this order tells a dead command from one that has just ended.
	probes := Probes{"1-started": "[ -e " + Quote(log) + " ]", "2-idle": awaitLock(d.dir, d.poll), "3-exit": Cat(d.base + ".exit")}
	probes["4-output"] = fmt.Sprintf("[ -e %s ] && %s", Quote(d.base+".exit"), endProbe(log))
	probes["5-news"] = fmt.Sprintf("[ ! -e %s ] && %s", Quote(d.base+".exit"), d.output.probe(log))
	maps.Copy(probes, d.Reader.Probes(Quote(log)))
	answers, err := d.Ask(ctx, probes)
	if err != nil {
		return "", err
	}
	if answers["3-exit"].OK {
		code, err := strconv.Atoi(answers.Line("3-exit"))
		report.Ran(event.Command{Script: d.Script, Output: takeEnd(answers["4-output"].Text), ExitCode: code})
		if err != nil || code != 0 {
			return "", fmt.Errorf("%w\n%s\nThe whole output is in %s", &ExitError{Code: code}, d.Reader.Failure(answers), log)
		}
		return "", nil
	}
	if answers["1-started"].OK && answers["2-idle"].OK {
		return "", errors.New("the command was killed before it ended, perhaps by a reboot; its output is in " + log)
	}
	d.reportOutput(report, d.output.take(answers["5-news"].Text))
	if progress := d.Reader.Progress(answers); progress != "" {
		return progress, nil
	}
	return "starting", nil
}

// reportOutput is only reached by a command that has outlasted a poll. A shorter one is recorded once, at its end.
func (d *detached) reportOutput(report wait.Reporter, lines string) {
	news := event.Command{Output: lines, Running: true}
	if !d.announced {
		d.announced, news.Script = true, d.Script
	}
	if news.Script != "" || lines != "" {
		report.Ran(news)
	}
}

// AwaitIdle waits for a detached command that an earlier run left behind.
func (h Host) AwaitIdle(ctx context.Context, report wait.Reporter, timeout time.Duration) error {
	return wait.Until(ctx, report, wait.Condition{For: "an earlier run's command to end", Timeout: timeout, Probe: func(ctx context.Context) (string, error) {
		answers, err := h.Ask(ctx, Probes{"idle": awaitLock(commandsDir, idlePoll)})
		if err != nil || answers["idle"].OK {
			return "", err
		}
		return "it still holds " + commandsDir + lockFile, nil
	}})
}
