package event

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
)

const (
	mask = "********"
	// shortestSecret keeps a password such as "1" from making every version unreadable, and giving itself away by that.
	shortestSecret = 3
	// shortestSecretLine keeps the commonplace lines of a secret file, such as "kind: Secret", readable elsewhere.
	shortestSecretLine = 16
)

// Scrubber makes text from hosts and inventories safe to show and to store.
type Scrubber struct {
	secrets *strings.Replacer
}

// NewScrubber returns a scrubber that masks the given secrets.
func NewScrubber(secrets []string) *Scrubber {
	// Output is cut between lines, so each line of a key has to be known on its own.
	secrets = slices.Clone(secrets)
	for _, secret := range secrets {
		for line := range strings.Lines(secret) {
			if line = strings.TrimSpace(line); line != secret && len(line) >= shortestSecretLine {
				secrets = append(secrets, line)
			}
		}
	}
	// Longest first, so that a secret that contains another is masked whole.
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, secret := range secrets {
		if len(secret) >= shortestSecret {
			pairs = append(pairs, secret, mask)
		}
	}
	return &Scrubber{secrets: strings.NewReplacer(pairs...)}
}

// Text masks secrets and drops every control code but newline and tab.
func (s *Scrubber) Text(text string) string {
	// Twice, as a secret may hold a control code, and a control code may split a secret.
	return s.secrets.Replace(Printable(s.secrets.Replace(text)))
}

// Printable drops escape sequences and every control code but newline and tab.
func Printable(text string) string {
	unsafe := func(r rune) bool {
		return r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r))
	}
	text = strings.ToValidUTF8(text, "\uFFFD")
	if !strings.ContainsFunc(text, unsafe) {
		return text
	}
	return strings.Map(func(r rune) rune {
		if unsafe(r) {
			return -1
		}
		return r
	}, ansi.Strip(text))
}

// identifiers are fields that programs match on. A password such as "drain" or "master" must not
// rewrite them, and they never carry a secret as such.
var identifiers = map[string]bool{
	"ID": true, "Host": true, "Name": true, "Step": true, "Check": true, "Checks": true, "Role": true, "Operation": true,
}

// event returns a scrubbed deep copy. It walks the value, so that a new field cannot be forgotten.
func (s *Scrubber) event(e Event) Event {
	s.walk(reflect.ValueOf(&e).Elem(), s.Text)
	return e
}

func (s *Scrubber) walk(v reflect.Value, clean func(string) string) {
	switch v.Kind() {
	case reflect.String:
		if v.Type() == reflect.TypeFor[string]() { // named string types are enumerations
			v.SetString(clean(v.String()))
		}
	case reflect.Pointer:
		if !v.IsNil() {
			copied := reflect.New(v.Type().Elem())
			copied.Elem().Set(v.Elem())
			v.Set(copied)
			s.walk(copied.Elem(), clean)
		}
	case reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		for i := range v.Len() {
			s.walk(v.Index(i), clean)
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			switch {
			case !field.IsExported():
			case identifiers[field.Name]:
				s.walk(value, Printable)
			default:
				s.walk(value, s.Text)
			}
		}
	}
}
