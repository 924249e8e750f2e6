package inventory

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"unicode"
)

const fuzzINI = `lone:22 a="b c" # note
[masters]
m[01:03].example.com x="{'a': [1, 2.5]}" ansible_password='p\'
[2001:db8::2]:2222
[nodes]
n-[a:f:2] url=http://u:p@h/
[OSEv3:children]
masters
nodes
[OSEv3:vars]
ansible_group_priority=2
release=3.10
`

const fuzzYAML = `all:
  vars: &v {a: yes, b: 0644, c: 22:22, d: 1.5e+3, token: !unsafe "{{ x }}"}
  children:
    g:
      hosts:
        h[1:3]:22:
          <<: [*v]
          e: !vault |
            $ANSIBLE_VAULT;1.1;AES256
      children: other
`

// checkLoaded holds for every input: an error names its file, and a listing is valid JSON without control codes.
func checkLoaded(t *testing.T, l *loader, err error) {
	if len(l.hosts) > 1000 {
		return // valid but slow, and nothing new
	}
	if err == nil {
		_, err = l.finish()
	}
	if err != nil {
		if !strings.HasPrefix(err.Error(), "input") && !strings.HasPrefix(err.Error(), "-e") {
			t.Errorf("the error names no file: %v", err)
		}
		return
	}
	if len(l.Hosts()) != len(l.hosts) {
		t.Errorf("all has %d of %d hosts", len(l.Hosts()), len(l.hosts))
	}
	for _, showSecrets := range []bool{true, false} {
		var out bytes.Buffer
		err := l.WriteJSON(&out, nil, showSecrets)
		isControl := func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }
		if err != nil || !json.Valid(out.Bytes()) || bytes.ContainsFunc(out.Bytes(), isControl) {
			t.Errorf("bad listing (%v): %q", err, &out)
		}
	}
}

// FuzzINI also covers word splitting and host ranges.
func FuzzINI(f *testing.F) {
	f.Add(fuzzINI)
	f.Fuzz(func(t *testing.T, text string) {
		l := newLoader(nil)
		checkLoaded(t, l, l.parseINI("input", text))
	})
}

// FuzzYAML also covers JSON and the output of inventory scripts.
func FuzzYAML(f *testing.F) {
	f.Add(fuzzYAML)
	f.Add(`{"_meta": {"hostvars": {"h": {"a": 1e3, "b": {"__ansible_unsafe": "x"}}}}, "g": {"hosts": ["h"], "children": ["k"], "vars": {"v": [null]}}, "k": ["i"]}`)
	f.Fuzz(func(t *testing.T, text string) {
		l := newLoader(&Config{MergeHashes: true})
		checkLoaded(t, l, l.parseYAML("input", text))
	})
}

// FuzzArguments reads its input as a host pattern, as extra variables and as ansible.cfg.
func FuzzArguments(f *testing.F) {
	for _, seed := range []string{"nodes:&n-[!a]:!masters[0]", `~m\d+,OSEv3[1:],*[-1]`, `a=1 b="c \" d" e={{ f | g }}`, `{a: [1]}`, "[defaults]\n a = b ; c\n  d\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := parseConfigFile("input", text); err != nil && !strings.HasPrefix(err.Error(), "input:") {
			t.Errorf("the error names no line: %v", err)
		}
		if strings.Contains(text, "@") {
			t.Skip("would read a file")
		}
		l := newLoader(nil)
		if err := l.parseINI("input", fuzzINI); err != nil {
			t.Fatal(err)
		}
		err := l.loadExtraVars(text)
		if checkLoaded(t, l, err); err != nil {
			checkLoaded(t, l, nil)
		}
		if hosts, err := l.Select(text); (len(hosts) == 0) != (err != nil) || len(hostSet(hosts)) != len(hosts) {
			t.Errorf("Select(%q) gave %d hosts, %v", text, len(hosts), err)
		}
	})
}
