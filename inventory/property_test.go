package inventory

import (
	"bytes"
	"encoding/json"
	"flag"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"
)

// Whatever text a host name or variable holds comes through unchanged, and what
// this package prints of it has no control codes.
func TestAnyTextStaysData(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		_ = seed.Value.Set("1")
	}
	awkward := rapid.OneOf(rapid.RuneFrom([]rune("\x1b\x07\x7f\u009b\u202e\n\r\t '\"\\$`;#=*")), rapid.Rune())
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOfN(awkward, 1, 40, -1).Draw(t, "text")
		quoted, _ := json.Marshal(text)
		l := newLoader(nil)
		listing := `{"g": [Q], "_meta": {"hostvars": {Q: {"v": {"__ansible_unsafe": Q}}}}}`
		if err := l.parse("input", strings.ReplaceAll(listing, "Q", string(quoted))); err != nil {
			t.Fatal(err)
		}
		inv, err := l.finish()
		if err != nil {
			t.Fatal(err)
		}
		if value, err := inv.Hosts()[0].Var("v"); inv.Hosts()[0].Name != text || value.Text() != text {
			t.Errorf("got host %q and value %q, %v", inv.Hosts()[0].Name, value.Text(), err)
		}

		var printed bytes.Buffer
		var decoded struct{ G struct{ Hosts []string } }
		if err := inv.WriteJSON(&printed, nil, true); err != nil || json.Unmarshal(printed.Bytes(), &decoded) != nil || decoded.G.Hosts[0] != text {
			t.Errorf("the listing lost the name: %s", &printed)
		}
		for _, input := range []string{"[g:children]\n" + text, "[" + text + ":vars]", "g:\n  " + string(quoted) + ": 1"} {
			if err := l.parse("input", input); err != nil {
				printed.WriteString(err.Error())
			}
		}
		printed.WriteString(strings.Join(inv.Warnings(), "\n"))
		if bytes.ContainsFunc(printed.Bytes(), func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) {
			t.Errorf("control codes in %q", &printed)
		}
	})
}
