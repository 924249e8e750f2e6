package jinja

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

type fixedScope map[string]any

func (s fixedScope) Names() []string { return slices.Sorted(maps.Keys(s)) }

func (s fixedScope) Get(name string) (any, error) {
	data, ok := s[name]
	if !ok {
		return nil, fmt.Errorf("%q is %w", name, ErrUndefined)
	}
	err, _ := data.(error)
	return data, err
}

func render(source string) (any, error) {
	return Render(source, fixedScope{
		"s": "abc", "n": 5, "f": 1.5, "empty": "", "nul": nil, "word": "yes", "l": []any{"a", "b"}, "d": map[string]any{"k": "v"},
		"secret": "hunter2", "closed": errors.New("the vault is closed"), "hosts": fixedScope{"h": fixedScope{"ip": "192.0.2.1"}},
	}, new(Budget))
}

var renderings = []struct {
	source string
	want   any
}{
	{`v{{ n }}.{{ f }}`, "v5.1.5"},
	{`{{ 'a' ~ s | upper }}`, "aABC"},
	{`{{ s ~ nope | default('x') }}`, "abcx"},
	{`{{ n + '3' | int * 2 }}`, 11},
	{`{{ s | default(nope) }}`, "abc"},
	{`{{ nope | default(nope2) | default('c') }}`, "c"},
	{`{{ nope.a.b | default('c') }}`, "c"},
	{`{{ empty | default('c') }}|{{ empty | default('c', true) }}|{{ empty | default('c', boolean=true) }}`, "|c|c"},
	{`{{ nul | default('c') }}x`, "x"},
	{`{{ 'a' if n > 9 else 'b' if n > 1 else 'c' }}`, "b"},
	{`{{ ('a' if n == 5 else nope) ~ 'x' }}`, "ax"},
	{`x{{ 'a' if n == 4 }}`, "x"},
	{`{{ nope if nope is defined else 'b' }}`, "b"},
	{`{{ nope is defined and nope == 1 }}`, false},
	{`{{ n + 2 > 6 }}`, true},
	{`{{ n > l | length }}`, true},
	{`{{ not word | bool }}`, false},
	{`{{ 'a' in l }} {{ 'z' not in l }}`, "True True"},
	{`{% for k, v in d.items() %}{{ k }}={{ v }};{% endfor %}`, "k=v;"},
	{`{% for h in l if h != 'a' %}{{ h }}{% endfor %}`, "b"},
	{`{% set x = 'p' if n else 'q' %}{{ x }}`, "p"},
	{`{% if n == 1 %}a{% elif n == 5 %}b{% else %}c{% endif %}`, "b"},
	{`a {{- s -}} b`, "aabcb"},
	{`{% raw %}{{ s }}{% endraw %}`, "{{ s }}"},
	{`a{# c #}b`, "ab"},
	{`{{ d | to_json }}x`, "{\"k\": \"v\"}x"},
	{`{{ ('{"a": 1}' | from_json).a }}`, 1},
	{`{{ d.k }} {{ d['k'] }} {{ d.get('z', 2) }}`, "v v 2"},
	{`{{ 'a.b.c'.split('.')[0] }} {{ 'a'.split('.')[-1] }} {{ s[1:] }} {{ s[:2] }} {{ s[-1] }}`, "a a bc ab c"},
	{`{{ 'a.b' | split('.') | last }}`, "b"},
	{`{{ 'n12.x' | regex_replace('^n(\d+)\..*', 'm\1') }}`, "m12"},
	{`{{ 'n12.x' | regex_search('\d+') }}`, "12"},
	{`{{ '%s-%02d' | format(s, n) }}`, "abc-05"},
	{`{{ word | ansible.builtin.bool | ternary('a', nope) }}`, "a"},
	{`{{ lookup('env', 'SAMPLE') }}|{{ lookup('env', 'SAMPLE_UNSET') | default('z', true) }}`, "set|z"},
	{`{{ '/a/b' | dirname }} {{ '/a/b' | basename }} {{ 'a b' | quote }} {{ s | b64encode | b64decode }}`, "/a b 'a b' abc"},
	{`{{ range(1, 4) | list | join }}`, "123"},
	{`{{ l | select('match', 'a') | list | length }}`, 1},
	{`{{ s is match('a') }} {{ s is string }} {{ nul is none }}`, "True True True"},
	{`x{{ l }} {{ d }} {{ true }} {{ nul }}`, "x['a', 'b'] {'k': 'v'} True "},
	{`{{ s or 'x' }} {{ empty or 'x' }}`, "abc x"},
	{`{{ {'a': s}['a'] }}`, "abc"},
	{`{{ [] | first | default('none') }}`, "none"},
	{`{{ s if n else closed }}`, "abc"},
	{`{{ 'a.b.c'.split('.', 1) }} {{ 'a  b'.split() }} {{ 'a.b' | split('.', -1) }}`, "['a', 'b.c'] ['a', 'b'] ['a', 'b']"},
	{`{{ 'a.b.c'.rsplit('.', 1) }} {{ 'a.b'.rsplit('.', 0) }} {{ 'a.b'.rsplit('.', 5) }}`, "['a.b', 'c'] ['a.b'] ['a', 'b']"},
	{`{{ 'aaa'.replace('a', 'b') }} {{ 'aaa'.replace('a', 'b', 2) }} {{ 'aba'.count('a') }} {{ s.find('c') }}`, "bbb bba 2 2"},
	{`{{ ' 32a '.strip() }}|{{ 'vv3v'.lstrip('v') }}|{{ '2a23'.rstrip('32') }}`, "32a|3v|2a"},
	{`{{ 'p@s:s +/&' | urlencode }} {{ '/a//b' | dirname }} {{ '/a' | dirname }} {{ true | int }}`, "p%40s%3As%20%2B/%26 /a / 1"},
	{`{{ [d, {}] | selectattr('k', 'defined') | length }} {{ [d, {}] | rejectattr('k', 'defined') | length }}`, "1 1"},
	{`{{ [d, {}] | map(attribute='k', default='z') | join }} {{ [{'a': [d]}] | map(attribute='a.0.k') | join }}`, "vz v"},
	{`{{ ['A', 'b'] | select('match', 'a', ignorecase=true) | join }} {{ [1, 0] | reject | join }}`, "A 0"},
	{`{% for k, v in {'B': 1, 'a': 2} | dictsort %}{{ k }}{{ v }}{% endfor %}`, "a2B1"},
	{`{{ s | regex_replace('(b)', '\\1$\1') }}`, `a\1$bc`},
	{`{{ nul == none }} {{ 1 < n and n < 9 }} {{ n == 5 if n > 1 else n < 0 }}`, "True True True"},
	{`{{ ['h'] | map('extract', hosts) | selectattr('ip', 'defined') | rejectattr('x', 'defined') | map(attribute='ip') | join }}`, "192.0.2.1"},
	{`{{ l + [n] }}`, []any{"a", "b", 5}},
	{`{% for h in hosts %}{{ hosts[h].get('x', h) }} {{ 'ip' in hosts[h] }}{% endfor %}`, "h True"},
}

func TestRender(t *testing.T) {
	t.Setenv("SAMPLE", "set")
	for _, c := range renderings {
		got, err := render(c.source)
		if diff := cmp.Diff(c.want, got); err != nil || diff != "" {
			t.Errorf("%s: %v %s", c.source, err, diff)
		}
	}
}

var refusals = map[string]string{
	`{{ nope }}`:                                          `"nope" is undefined`,
	`{{ [s, nope] | join }}`:                              `"nope" is undefined`,
	`x{{ [nope] ~ s }}`:                                   `"nope" is undefined`,
	`{{ nope | default(other) }}`:                         `"other" is undefined`,
	`{% if nope is string %}{% endif %}`:                  `"nope" is undefined`,
	`{{ d[secret] }}`:                                     "an attribute or item is undefined",
	`{{ closed | default(1) }}`:                           "the vault is closed",
	`{{ closed is defined }}`:                             "the vault is closed",
	`{{ secret | ipaddr | default(1) }}`:                  `filter "ipaddr" is not supported`,
	`{{ secret.nope() }}`:                                 `method "nope" is not supported`,
	`hunter2{{ s`:                                         "invalid or unsupported Jinja",
	`{{ lookup('file', 'go.mod') }}`:                      "only lookup('env', NAME)",
	`{{ lookup('pipe', 'true') }}`:                        "only lookup('env', NAME)",
	`{% include 'go.mod' %}`:                              "invalid or unsupported Jinja",
	`{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}`:     "invalid or unsupported Jinja",
	`{% for x in l recursive %}{{ loop(l) }}{% endfor %}`: "invalid or unsupported Jinja",
	`{{ range(9999999999) }}`:                             "more than 1000000 steps",
	`{{ secret * 9999999999 }}`:                           "cannot take",
	`{{ 'node%d' % 5 }}`:                                  "cannot take",
	`{{ 9 > n > 1 }}`:                                     "invalid or unsupported Jinja",
	`{{ l | select('nope') | list }}`:                     `test "nope" is not supported`,
	`{{ [d, {}] | map(attribute='k') | list }}`:           "an attribute or item is undefined",
	`{{ [{}] | selectattr('k', 'eq', 1) | list }}`:        "an attribute or item is undefined",
	`{{ s | regex_replace('B', 'x', true) }}`:             "cannot take",
	`{{ s.split('') }}`:                                   "cannot take",
	`{{ 2 ** 3 }}`:                                        "invalid or unsupported Jinja",
	`{{ 1 % 0 }}`:                                         "cannot take",
	`{{ 1 / 0 }}`:                                         "cannot take",
	`x{{ hosts }}`:                                        "cannot take",
}

func TestRefusals(t *testing.T) {
	for source, want := range refusals {
		if got, err := render(source); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, %v; want %q", source, got, err, want)
		}
	}
}

func TestNestedLoopsEnd(t *testing.T) {
	_, err := render(strings.Repeat("{% for i in range(999) %}", 4) + strings.Repeat("{% endfor %}", 4))
	if !errors.Is(err, errTooLong) {
		t.Errorf("got %v", err)
	}
}

func FuzzTemplate(f *testing.F) {
	for _, c := range renderings {
		f.Add(c.source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		got, err := render(source)
		if err != nil && strings.Contains(err.Error(), "hunter2") && !strings.Contains(source, "hunter2") {
			t.Errorf("the error shows a value: %v", err)
		}
		if text, _ := got.(string); ticket.MatchString(text) && !strings.ContainsAny(source, "\x00\\") && !strings.Contains(source, "%c") {
			t.Errorf("a failure was printed as data: %q", text)
		}
	})
}
