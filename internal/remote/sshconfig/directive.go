package sshconfig

import (
	"errors"
	"strings"
)

// Directive is one line of ssh_config, or one -o option.
type Directive struct {
	Keyword string   // lower case
	Args    []string // never empty
	Rest    string   // the arguments as written, for the keywords whose value is a command
	source  string   // "file line N", for errors
}

// parseDirective reads "Keyword args" or "Keyword=args". A blank line or comment has no keyword.
func parseDirective(line string) (Directive, error) {
	line = strings.TrimSpace(line)
	if line == "" || line[0] == '#' {
		return Directive{}, nil
	}
	end := strings.IndexAny(line+" ", " \t=")
	d := Directive{Keyword: strings.ToLower(line[:end])}
	d.Rest = strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(line[end:]), "="))
	var err error
	if d.Args, err = SplitWords(d.Rest); err == nil && len(d.Args) == 0 {
		err = errors.New(line[:end] + " has no value")
	}
	return d, err
}

// SplitWords splits as OpenSSH does: either quote groups, a backslash escapes only a quote, a space
// or itself, and # at the start of a word ends the line.
func SplitWords(text string) ([]string, error) {
	var words []string
	for text = strings.TrimLeft(text, " \t"); text != "" && text[0] != '#'; text = strings.TrimLeft(text, " \t") {
		var word []byte
		var quote byte
		for ; text != "" && (quote != 0 || text[0] != ' ' && text[0] != '\t'); text = text[1:] {
			switch c := text[0]; {
			case c == '\\' && len(text) > 1 && (strings.ContainsAny(text[1:2], `'"\`) || quote == 0 && text[1] == ' '):
				text = text[1:]
				word = append(word, text[0])
			case quote == 0 && (c == '"' || c == '\''):
				quote = c
			case quote != 0 && c == quote:
				quote = 0
			default:
				word = append(word, c)
			}
		}
		if quote != 0 {
			return nil, errors.New("a quote is not closed")
		}
		words = append(words, string(word))
	}
	return words, nil
}
