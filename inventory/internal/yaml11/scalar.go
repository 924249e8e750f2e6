package yaml11

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"nodelift/inventory/internal/pyliteral"
)

// The number forms of https://yaml.org/type/, as far as PyYAML follows them.
var (
	intForm = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[-+]?(0b[01_]+|0x[\da-fA-F_]+|0[0-7_]*|[1-9][\d_]*(:[0-5]?\d)*)$`)
	})
	floatForm = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(([-+]?\d[\d_]*\.[\d_]*|\.\d[\d_]*)([eE][-+]\d+)?|[-+]?\d[\d_]*(:[0-5]?\d)+\.[\d_]*)$`)
	})
)

func scalar(from *yaml.Node, unsafe bool) (Node, error) {
	node := Node{Kind: Scalar, Line: from.Line, Text: from.Value, Value: from.Value}
	tag := ""
	if from.Style&yaml.TaggedStyle != 0 {
		tag = from.Tag
	}
	switch tag {
	case "":
		if from.Style == 0 {
			node.Value = resolve(from.Value)
		}
	case "!!int", "!!float", "!!bool", "!!null":
		node.Value = resolve(from.Value)
	case "!vault", "!vault-encrypted":
		node.Value = Vault(from.Value)
	case "!!str", "!unsafe", "!!binary", "!!timestamp", "!!python/unicode":
	default:
		return Node{}, &Error{from.Line, "unknown YAML tag; quote a value that starts with !"}
	}
	if text, ok := node.Value.(string); ok && unsafe {
		node.Value = Unsafe(text)
	}
	if node.Value == nil {
		node.Kind = Null
	}
	return node, nil
}

func resolve(text string) any {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return nil
	case "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON":
		return true
	case "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF":
		return false
	case ".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF":
		return math.Inf(1)
	case "-.inf", "-.Inf", "-.INF":
		return math.Inf(-1)
	case ".nan", ".NaN", ".NAN":
		return math.NaN()
	}
	if !strings.ContainsAny(text[:1], "+-.0123456789") || strings.Count(text, ".") > 1 {
		return text
	}
	digits := strings.ReplaceAll(text, "_", "")
	switch {
	case floatForm().MatchString(text):
		return base60(digits)
	case !intForm().MatchString(text):
		return text
	case strings.Contains(text, ":"):
		digits = strconv.FormatFloat(base60(digits), 'f', 0, 64)
	}
	if n, ok := pyliteral.Int(digits); ok {
		return n
	}
	return text
}

// base60 reads a number whose places, if it has several, are separated by colons.
func base60(text string) float64 {
	unsigned, negative := strings.CutPrefix(text, "-")
	var sum float64
	for part := range strings.SplitSeq(unsigned, ":") {
		n, _ := strconv.ParseFloat(part, 64) // the form was checked; overflow gives infinity, as in Python
		sum = sum*60 + n
	}
	if negative {
		return -sum
	}
	return sum
}
