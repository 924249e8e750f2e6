package inventory

import (
	"errors"
	"fmt"
	"strings"
)

type pair struct{ name, value string }

// splitPairs reads the key=value form of -e. Spaces inside quotes or Jinja
// delimiters do not split, only a value's outer quotes are removed, and every
// value is a string.
func splitPairs(text string) ([]pair, error) {
	words, err := splitOutsideJinja(text)
	if err != nil {
		return nil, err
	}
	pairs := make([]pair, len(words))
	for i, word := range words {
		name, value, ok := strings.Cut(word, "=")
		if !ok || name == "" {
			return nil, fmt.Errorf("word %d is not key=value; quote a value that holds spaces, and put @ before a file name", i+1)
		}
		pairs[i] = pair{name, unquote(unescapePair.Replace(value))}
	}
	return pairs, nil
}

var unescapePair = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\'`, `'`, `\n`, "\n", `\t`, "\t", `\r`, "\r")

func splitOutsideJinja(text string) ([]string, error) {
	var (
		words        []string
		start, depth int
		quote        byte
	)
	text += " "
	for i := 0; i < len(text); i++ {
		switch c, two := text[i], text[i:min(i+2, len(text))]; {
		case two == `\\` || two == `\"` || two == `\'`:
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'':
			quote = c
		case two == "{{" || two == "{%":
			depth++
			i++
		case depth > 0 && (two == "}}" || two == "%}"):
			depth--
			i++
		case depth == 0 && (c == ' ' || c == '\n'):
			if i > start {
				words = append(words, text[start:i])
			}
			start = i + 1
		}
	}
	if quote != 0 || depth > 0 {
		return nil, errors.New("a quote or a Jinja block is never closed")
	}
	return words, nil
}

func unquote(text string) string {
	if last := len(text) - 1; last > 0 && text[0] == text[last] && (text[0] == '"' || text[0] == '\'') {
		return text[1:last]
	}
	return text
}
