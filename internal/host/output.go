package host

import (
	"fmt"
	"strconv"
	"strings"
)

// These bound what a command's output adds to the run's record. All of it stays on the host.
const (
	// mostPerPoll is in bytes, for each time that a running command is asked after.
	mostPerPoll                  = 8 << 10
	recordedLines, recordedBytes = 2000, 512 << 10
)

// endProbe reads the end of a finished command's log.
func endProbe(log string) string {
	return fmt.Sprintf("tail -n %d %s | tail -c %d", recordedLines, Quote(log), recordedBytes)
}

func takeEnd(answer string) string {
	if len(answer) < recordedBytes {
		return answer
	}
	return afterCut(answer)
}

// afterCut puts a mark in place of a first line that may lack its start.
func afterCut(text string) string {
	if end := strings.IndexAny(text, lineEnds); end >= 0 {
		return "[…]" + text[end:]
	}
	return "[…]"
}

// outputCursor reads each line of a growing log once, and passes over what it cannot keep up with.
// It gives whole lines only: half of a secret would not be recognised, and so not masked.
type outputCursor struct {
	// read is how many bytes of the log have been given out or passed over.
	read int
	// midLine is true when those end inside a line.
	midLine bool
}

// probe prints an offset, and then the log from there on.
func (c *outputCursor) probe(log string) string {
	return fmt.Sprintf(`size=$(stat -c %%s %[1]s) && from=$((size - %[2]d > %[3]d ? size - %[2]d : %[3]d)) && echo $from && tail -c +$((from + 1)) %[1]s | head -c %[2]d`,
		Quote(log), mostPerPoll, c.read)
}

// take returns the new lines in the probe's answer.
func (c *outputCursor) take(answer string) (lines string) {
	offset, text, _ := strings.Cut(answer, "\n")
	from, err := strconv.Atoi(offset)
	if err != nil { // there is no log yet
		return ""
	}
	if from > c.read {
		c.midLine = true
	}
	text = wholeLines(text)
	c.read = from + len(text)
	if c.midLine && text != "" {
		c.midLine, text = false, afterCut(text)
	}
	return lineEndsToNewlines.Replace(text)
}

// A progress bar ends its lines with a bare carriage return.
const lineEnds = "\r\n"

var lineEndsToNewlines = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// wholeLines leaves out a last line that is still being written.
func wholeLines(text string) string { return text[:strings.LastIndexAny(text, lineEnds)+1] }
