// Package shlex splits text into words as Python's shlex does in POSIX mode.
// Unlike a shell it expands nothing, and a comment may start inside a word.
package shlex

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
)

// Split returns the words of text. A # is an ordinary character.
func Split(text string) ([]string, error) { return split(text, false) }

// SplitLine returns the words of line that come before an unquoted #.
func SplitLine(line string) ([]string, error) { return split(line, true) }

func split(text string, comments bool) ([]string, error) {
	var (
		words           []string
		word            strings.Builder
		quote           rune
		inWord, escaped bool
	)
	endWord := func() {
		if inWord {
			words = append(words, word.String())
		}
		word.Reset()
		inWord = false
	}
	for _, r := range text {
		switch {
		case escaped:
			if quote == '"' && r != '"' && r != '\\' {
				word.WriteByte('\\')
			}
			word.WriteRune(r)
			escaped = false
		case r == '\\' && quote != '\'':
			escaped, inWord = true, true
		case quote != 0 && r == quote:
			quote = 0
		case quote != 0:
			word.WriteRune(r)
		case r == '"' || r == '\'':
			quote, inWord = r, true
		case r == ' ' || r == '\t' || r == '\r' || r == '\n':
			endWord()
		case r == '#' && comments:
			endWord()
			return words, nil
		case r > unicode.MaxASCII && (unicode.IsSpace(r) || unicode.Is(unicode.Cf, r)):
			// Python would join the words on either side, which nobody means.
			return nil, fmt.Errorf("invisible character %U outside quotes; remove it or type an ordinary space", r)
		default:
			word.WriteRune(r)
			inWord = true
		}
	}
	if quote != 0 {
		return nil, fmt.Errorf("a %c quote is never closed", quote)
	}
	if escaped {
		return nil, errors.New("nothing follows the final backslash; lines cannot be continued")
	}
	endWord()
	return words, nil
}
