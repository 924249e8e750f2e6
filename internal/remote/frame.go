package remote

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// MaxOutput is the most that a script may print to each of stdout and stderr.
const MaxOutput = 32 << 20

// The wrapper is one line without single quotes, backslashes or "!", so that it means the same between
// single quotes in sh, csh and fish. It writes ${name} because `sudo -i` lets a second shell expand
// $name. No marker appears in it whole, so a process list or an error that quotes it cannot pass for one.
const (
	wrapperLocale = `LC_ALL=C; export LC_ALL; `
	wrapperStart  = `PATH=${PATH}:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin; export PATH; ` +
		`nl_m=%s; echo ${nl_m}:ready; nl_s=$(%s); ` +
		`case ${nl_s} in ": ${nl_m};"*"#${nl_m}") ;; *) echo ${nl_m}:cut; exit 1;; esac; `
	wrapperRun = `echo ${nl_m}:err >&2; echo ${nl_m}:out; (eval "${nl_s}") </dev/null; ` +
		`echo ${nl_m}:exit ${?} ${nl_m}:done; echo ${nl_m}:done >&2`
	// A terminal merges the two streams and alters their bytes, so both cross it as base64, stderr last.
	// Its hang-up is ignored, or it could kill a child that has yet to call setsid.
	wrapperRunOnTerminal = `trap "" HUP; exec 3>&1; echo ${nl_m}:stdout; ` +
		`nl_e=$({ { %s; } 2>&4 3>&- 4>&- | base64 >&3 4>&-; } 4>&1 | head -c %d | base64); ` +
		`echo ${nl_m}:stderr; echo "${nl_e}"; echo ${nl_m}:done`
	// maxNoise is the room left for banners and markers.
	maxNoise = 1 << 20
)

// frame wraps one script so that it runs only if it arrives whole, and so that its output can be told from all else.
type frame struct {
	nonce     string
	terminal  bool
	ownLocale bool
	input     []byte
}

func newFrame(script string, terminal bool) frame {
	f := frame{nonce: rand.Text(), terminal: terminal}
	f.input = []byte(": " + f.nonce + "; " + script + "\n#" + f.nonce)
	if terminal {
		f.input = base64Lines(f.input)
	}
	return f
}

// base64Lines keeps within the shortest line that terminals accept.
func base64Lines(data []byte) []byte {
	const bytesPerLine = 189
	var lines []byte
	for chunk := range slices.Chunk(data, bytesPerLine) {
		lines = append(base64.StdEncoding.AppendEncode(lines, chunk), '\n')
	}
	return lines
}

func (f frame) marker(name string) []byte { return []byte(f.nonce + ":" + name) }

func (f frame) command() string {
	locale, read, run := wrapperLocale, "cat", wrapperRun
	if f.ownLocale {
		locale = ""
	}
	if f.terminal {
		read = fmt.Sprintf("head -n %d | base64 -d", bytes.Count(f.input, []byte("\n")))
		run = fmt.Sprintf(wrapperRunOnTerminal, wrapperRun, MaxOutput+maxNoise)
	}
	return "/bin/sh -c '" + locale + fmt.Sprintf(wrapperStart, f.nonce, read) + run + "'"
}

// limit bounds what is read from one stream.
func (f frame) limit() int {
	if f.terminal {
		return 3 * (MaxOutput + maxNoise)
	}
	return MaxOutput + maxNoise
}

func (f frame) between(data []byte, from, to string) ([]byte, bool) {
	_, rest, started := bytes.Cut(data, f.marker(from))
	inside, _, ended := bytes.Cut(rest, f.marker(to))
	return bytes.TrimPrefix(inside, []byte("\n")), started && ended
}

// result takes the script's own output from the streams. It reports false if the script's end is not among them.
func (f frame) result(stdout, stderr []byte) (Result, bool) {
	if f.terminal {
		var ok bool
		if stderr, ok = f.decode(stdout, "stderr", "done"); !ok {
			return Result{}, false
		}
		stdout, _ = f.decode(stdout, "stdout", "stderr")
	}
	var r Result
	var started bool
	r.Stdout, started = f.between(stdout, "out", "exit")
	r.Stderr, _ = f.between(stderr, "err", "done") // a profile may have sent stderr elsewhere
	status, ended := f.between(stdout, "exit", "done")
	var err error
	r.ExitCode, err = strconv.Atoi(strings.TrimSpace(string(status)))
	return r, started && ended && err == nil
}

func (f frame) decode(data []byte, from, to string) ([]byte, bool) {
	text, ok := f.between(data, from, to)
	decoded, err := base64.StdEncoding.AppendDecode(nil, text) // skips the terminal's CR and LF
	if err != nil {
		return nil, false
	}
	return decoded, ok
}
