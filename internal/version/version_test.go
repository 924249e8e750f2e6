package version

import "testing"

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"3.10": "3.10", "v3.10": "3.10", "1.33.4-1.1": "1.33.4", "v1.9.1+a0ce1bc657": "1.9.1", "3.6.173.0.164-1.git.0.el7": "3.6.173.0.164",
		"2:1.13.1-109.el7": "1.13.1", "3": "", "3.": "", "3.x": "", "latest": "", "3.10; reboot": "", "99999999999999999999.1": "",
	} {
		if got, err := Parse(text); got.String() != want || (err != nil) != (want == "") {
			t.Errorf("Parse(%q) = %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestOrderAndCover(t *testing.T) {
	for _, tc := range []struct {
		a, b           string
		before, covers bool
	}{
		{"3.9", "3.10", true, false},
		{"3.1", "3.10.4", true, false},
		{"3.10", "3.10.45", true, true},
		{"3.10.45", "3.10", false, false},
		{"3.10.9", "3.10.45", true, false},
		{"1.33.4", "1.33.4", false, true},
		{"", "1.33", true, false},
	} {
		if a, b := Of(tc.a), Of(tc.b); a.Before(b) != tc.before || a.Covers(b) != tc.covers {
			t.Errorf("%s and %s: before %t, covers %t", tc.a, tc.b, a.Before(b), a.Covers(b))
		}
	}
}
