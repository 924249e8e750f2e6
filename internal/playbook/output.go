package playbook

import (
	"fmt"
	"strings"
	"time"

	"nodelift/internal/host"
)

// longSilence is how long a playbook may print nothing before that is pointed out.
const longSilence = 2 * time.Minute

// reader follows Ansible's default output.
type reader struct {
	size      string
	lastGrown time.Time
}

func (*reader) Probes(log string) host.Probes {
	return host.Probes{
		"landmarks": `LC_ALL=C grep -E '^(TASK \[|RUNNING HANDLER \[|fatal: |failed: |\.\.\.ignoring)' ` + log + " | tail -n 200",
		"size":      "stat -c %s " + log,
		"tail":      "tail -n 30 " + log,
	}
}

func (r *reader) Progress(answers host.Answers) string {
	if size := answers.Line("size"); size != r.size || r.lastGrown.IsZero() {
		r.size, r.lastGrown = size, time.Now()
	}
	task, _, _ := scan(answers["landmarks"].Text)
	if task == "" {
		task = "no task has begun"
	}
	if silence := time.Since(r.lastGrown); silence >= longSilence {
		return fmt.Sprintf("%s, silent for %d min", task, int(silence.Minutes()))
	}
	return task
}

func (*reader) Failure(answers host.Answers) string {
	if _, task, failure := scan(answers["landmarks"].Text); failure != "" {
		return fmt.Sprintf("%s\n%.1500s", task, failure)
	}
	return host.LastLines(answers["tail"].Text, 12)
}

// scan returns the latest task, and the latest failure that was not ignored, with its task.
func scan(landmarks string) (current, failedTask, failure string) {
	var earlierTask, earlierFailure string
	for line := range strings.Lines(landmarks) {
		switch line = strings.TrimRight(line, "* \r\n"); {
		case line == "...ignoring":
			failedTask, failure = earlierTask, earlierFailure
		case strings.HasPrefix(line, "fatal: "), strings.HasPrefix(line, "failed: "):
			failedTask, failure = current, line
		default:
			current, earlierTask, earlierFailure = line, failedTask, failure
		}
	}
	return current, failedTask, failure
}
