package shell

import (
	"bytes"
	"crypto/md5"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"hash"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

func (p *Process) write(data []byte) error {
	if _, err := p.Stdout.Write(data); err != nil {
		const brokenPipe = 128 + 13
		return Exit(brokenPipe)
	}
	return nil
}

var cat = WithOptions("", 0, func(p *Process, o Options) error {
	return p.eachInput(o.Operands, func(_ string, data []byte) error { return p.write(data) })
})

var base64Code = WithOptions("d|decode w|wrap=", 0, func(p *Process, o Options) error {
	width, err := strconv.ParseUint(o.Get("w", "76"), 10, 31)
	if err != nil {
		return errors.New("invalid wrap size")
	}
	return p.eachInput(o.Operands, func(_ string, data []byte) error {
		if o.Has("d") {
			decoded, err := base64.StdEncoding.AppendDecode(nil, data)
			if err != nil {
				return errors.New("invalid input")
			}
			return p.write(decoded)
		}
		encoded := base64.StdEncoding.AppendEncode(nil, data)
		if width > 0 && len(encoded) > 0 {
			encoded = append(bytes.Join(slices.Collect(slices.Chunk(encoded, int(width))), []byte("\n")), '\n')
		}
		return p.write(encoded)
	})
})

var sha256sum, md5sum = checksum(sha256.New), checksum(md5.New)

func checksum(algorithm func() hash.Hash) Program {
	return WithOptions("", 0, func(p *Process, o Options) error {
		return p.eachInput(o.Operands, func(name string, data []byte) error {
			sum := algorithm()
			sum.Write(data)
			p.Linef("%x  %s", sum.Sum(nil), name)
			return nil
		})
	})
}

var (
	head = excerpt(func(total, n int, _ bool) (int, int) { return 0, min(n, total) })
	tail = excerpt(func(total, n int, fromStart bool) (int, int) {
		if fromStart {
			return min(max(n-1, 0), total), total
		}
		return max(total-n, 0), total
	})
)

// excerpt makes head or tail from the range of lines or bytes that it keeps.
func excerpt(keep func(total, n int, plus bool) (from, to int)) Program {
	return WithOptions("n|lines= c|bytes=", 0, func(p *Process, o Options) error {
		count := o.Get("c", o.Get("n", "10"))
		n, err := strconv.Atoi(count)
		if err != nil || n < 0 || len(o.Operands) > 1 {
			return Refusef("count %q of %d files", count, len(o.Operands))
		}
		return p.eachInput(o.Operands, func(_ string, data []byte) error {
			if o.Has("c") {
				from, to := keep(len(data), n, count[0] == '+')
				return p.write(data[from:to])
			}
			lines := slices.Collect(bytes.Lines(data))
			from, to := keep(len(lines), n, count[0] == '+')
			return p.write(bytes.Join(lines[from:to], nil))
		})
	})
}

var wc = WithOptions("l c", 0, func(p *Process, o Options) error {
	if o.Has("l") == o.Has("c") || len(o.Operands) > 0 {
		return Refusef("anything but -l or -c of standard input")
	}
	return p.eachInput(nil, func(_ string, data []byte) error {
		if o.Has("l") {
			p.Linef("%d", bytes.Count(data, []byte("\n")))
		} else {
			p.Linef("%d", len(data))
		}
		return nil
	})
})

var grep = WithOptions("q s v i x c h l E F e=", 0, func(p *Process, o Options) error {
	patterns, names := o.All("e"), o.Operands
	if len(patterns) == 0 {
		if len(names) == 0 {
			return p.Failf(2, "Usage: grep [OPTION]... PATTERN [FILE]...")
		}
		patterns, names = names[:1], names[1:]
	}
	matcher, err := compileGrep(patterns, o)
	if err != nil {
		return Refusef("%v", err)
	}
	if o.Has("s") {
		p.Stderr = &bytes.Buffer{}
	}
	found := false
	err = p.eachInput(names, func(name string, data []byte) error {
		var selected []string
		for line := range strings.Lines(string(data)) {
			if line = strings.TrimSuffix(line, "\n"); matcher.MatchString(line) != o.Has("v") {
				selected, found = append(selected, line), true
			}
		}
		if o.Has("c") {
			selected = []string{fmt.Sprint(len(selected))}
		}
		if o.Has("l") && len(selected) > 0 {
			selected = []string{name}
		}
		for _, line := range selected {
			if len(names) > 1 && !o.Has("h") && !o.Has("l") {
				line = name + ":" + line
			}
			if !o.Has("q") {
				p.Linef("%s", line)
			}
		}
		return nil
	})
	switch {
	case found && (err == nil || o.Has("q")):
		return nil
	case err != nil:
		return Exit(2)
	}
	return Exit(1)
})

// basicToExtended swaps the operators that need a backslash in basic expressions.
var basicToExtended = strings.NewReplacer(`\\`, `\\`,
	`\(`, `(`, `\)`, `)`, `\{`, `{`, `\}`, `}`, `\|`, `|`, `\+`, `+`, `\?`, `?`,
	`(`, `\(`, `)`, `\)`, `{`, `\{`, `}`, `\}`, `|`, `\|`, `+`, `\+`, `?`, `\?`)

func compileGrep(patterns []string, o Options) (*regexp.Regexp, error) {
	var choices []string
	for _, pattern := range patterns {
		if o.Has("F") {
			pattern = regexp.QuoteMeta(pattern)
		} else if !o.Has("E") {
			pattern = basicToExtended.Replace(pattern)
		}
		choices = append(choices, pattern)
	}
	expression := "(?:" + strings.Join(choices, "|") + ")"
	if o.Has("x") {
		expression = "^" + expression + "$"
	}
	if o.Has("i") {
		expression = "(?i)" + expression
	}
	return regexp.Compile(expression)
}
