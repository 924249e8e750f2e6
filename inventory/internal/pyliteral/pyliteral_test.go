package pyliteral

import (
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
)

var literals = map[string]any{
	`42`: 42, `- 7`: -7, `+1`: 1, `1_000`: 1000, `0x1F`: 31, `0o17`: 15, `0b11`: 3, `00`: 0,
	`3.10`: 3.1, `1e3`: 1000.0, `.5`: 0.5, `01.5`: 1.5, `5 # note`: 5,
	`99999999999999999999`: json.Number("99999999999999999999"),
	`True`:                 true, `None`: nil,
	`'a' "b"`: "ab", `'''it's'''`: "it's", `r'\d\''`: `\d\'`, `'\d'`: `\d`, `''`: "",
	`'\x41\u00e9\101\0\n\"'`: "AéA\x00\n\"", `u'é#'`: "é#",
	`80,443`: []any{80, 443}, `(1)`: 1, `(1,)`: []any{1}, `[]`: []any{}, `{1}`: []any{1},
	`{'a': [1, None], 2: {},}`: map[string]any{"a": []any{1, nil}, "2": map[string]any{}},
}

func TestLiterals(t *testing.T) {
	for text, want := range literals {
		got, err := Parse(text)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("Parse(%s): %v %s", text, err, diff)
		}
	}
}

func TestWhatPythonRefusesStaysText(t *testing.T) {
	for _, text := range []string{
		``, `true`, `Trueish`, `0644`, `1.27.3`, `10Gi`, `1__0`, `1_`, `--1`, `1+1`, `a,b`, `,`, `[1`, `[,]`, `'a`, `'\x4'`,
		`{"enabled": true}`, `{[1]: 2}`, `{1: 2, 3}`, `{{ x }}`, `{{1}}`, `f'a'`, `'a'b'c'`, `inf`, `0x1p3`, `22:22`, `# only`,
	} {
		if got, err := Parse(text); !errors.Is(err, ErrNotLiteral) {
			t.Errorf("Parse(%s) = %#v, %v", text, got, err)
		}
	}
}

func TestNestingLimit(t *testing.T) {
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	if _, err := Parse(nested(MaxDepth)); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	if _, err := Parse(nested(MaxDepth + 1)); !errors.Is(err, ErrTooDeep) {
		t.Errorf("past the limit: %v", err)
	}
}

func FuzzLiteral(f *testing.F) {
	for text := range literals {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if value, err := Parse(text); err == nil {
			if _, err := json.Marshal(value); err != nil {
				t.Errorf("Parse(%q) is no plain data: %v", text, err)
			}
		}
		// Go's ASCII quoting is also valid Python.
		if got, err := Parse(strconv.QuoteToASCII(text)); utf8.ValidString(text) && got != text {
			t.Errorf("quoted %q came back as %q, %v", text, got, err)
		}
	})
}
