package inventory_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"nodelift/inventory"
)

func TestFilesAsEditorsSaveThem(t *testing.T) {
	saves := map[string]func(string) string{
		"CRLF":            func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"CR":              func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
		"BOM":             func(s string) string { return "\uFEFF" + s },
		"trailing blanks": func(s string) string { return strings.ReplaceAll(s, "\n", " \t\n") },
		"blank lines":     func(s string) string { return "\n" + strings.ReplaceAll(s, "\n", "\n\n") },
		"no last newline": strings.TrimSpace,
		"tabs":            strings.NewReplacer(" openshift_node", "\topenshift_node", "\nlb", "\n\tlb", ": 2222", ":\t2222").Replace,
		"UTF-16": func(s string) string {
			encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
			return encoded
		},
	}
	for _, sample := range []string{"openshift/hosts", "kubespray/hosts.yml"} {
		for name, save := range saves {
			t.Run(sample+" "+name, func(t *testing.T) {
				text := readFile(t, samples+sample)
				equal(t, listing(t, fromText(t, text), nil, true), listing(t, fromText(t, save(text)), nil, true))
			})
		}
	}
}

func TestErrorsNameFileLineAndCause(t *testing.T) {
	var chain, bomb strings.Builder
	for i := range 102 {
		fmt.Fprintf(&chain, "[g%d:children]\ng%d\n", i, i+1)
		fmt.Fprintf(&bomb, "a%d: &a%[1]d [*a%d, *a%[2]d, *a%[2]d, *a%[2]d, *a%[2]d, *a%[2]d, *a%[2]d, *a%[2]d, *a%[2]d]\n", i+1, i)
	}
	for _, c := range [][2]string{
		{"[g]\nh ansible_password=a hunter2", "hosts:2: word 3 of the host line is not key=value"},
		{"h a='hunter2", "hosts:1: a ' quote is never closed"},
		{"h a=1 \\\n b=2", "hosts:1: nothing follows the final backslash"},
		{"h\u00a0a=1", "hosts:1: invisible character U+00A0"},
		{"# Z\xfcrich\nh site=Z\xfcrich", "hosts:2: the text is not UTF-8"},
		{"[g]\nh:", "hosts:2: the host name ends in a colon"},
		{"''", "hosts:1: the host name is empty"},
		{"[g\nh", "hosts:1: a [ is never closed"},
		{"[my group]", "hosts:1: a section header is"},
		{"[g:var]", `hosts:1: section type "var"`},
		{"[all:vars]\nhunter2", "hosts:2: a line in a :vars section must be key=value"},
		{"\n[g:vars]\na=1", `hosts:2: no section defines group "g"`},
		{"[g:children]\nh a=hunter2", "hosts:2: a line in a :children section"},
		{"[a:children]\nb\n[b:children]\na", `hosts:2: groups "a" and "b" contain each other`},
		{"[a:children]\nall", `hosts:2: groups "a" and "all" contain each other`},
		{"[all:vars]\nansible_group_priority=high", "hosts:2: ansible_group_priority"},
		{"h[01:100]", "hosts:1: both ends of a zero-padded range"},
		{"h[1:99999999999]", "hosts:1: the range stands for more than 100000 hosts"},
		{"h[1:999][1:999]", "hosts:1: the range stands for more than 100000 hosts"},
		{"h[1:100000]\none-more", "hosts:2: the inventory has more than 100000 hosts"},
		{"h[1:100000]" + strings.Repeat(" a=1", 50), "hosts:1: ranges expand to more than 5000000"},
		{"h a=" + strings.Repeat("[", 101), "hosts:1: the value nests more than 100 levels"},
		{chain.String(), "groups nest more than 100 levels"},
		{"g:\n  hosts:\n\th:", "hosts:3: invalid YAML: the line is indented with a tab"},
		{"g:\n  hosts:\n    - h", `hosts:2: hosts of group "g" must be a mapping`},
		{"g:\n  hosts:\n    10.1:", `hosts:3: host name "10.1" needs quotes`},
		{"g:\n  hosts:\n    h: a=hunter2", "hosts:3: variables must be a mapping"},
		{"g:\n  vars:\n    a: {{ b }}", "hosts:3: a key is not plain text"},
		{"g:\n  vars:\n    a: *hunter2", "hosts:3: invalid YAML: an alias has no anchor"},
		{"g:\n  vars:\n    a: !hunter2", "hosts:3: unknown YAML tag"},
		{"g:\n  vars:\n    a: \x1b", "hosts:3: invalid YAML: control characters"},
		{"g:\n---\nk:", "hosts:2: a second YAML document"},
		{"g: &g\n  vars: *g", "the value nests more than 100 levels"},
		{"a0: &a0 []\n" + bomb.String(), "aliases expand to more than"},
		{"g:\n\u00a0\u00a0hosts:", "hosts:2: a no-break space"},
		{"g:\n  vars:\n    a:\u00a01", "hosts:3: a no-break space"},
		{"```ini\nh\n```", "hosts:1: a Markdown code fence"},
		{"- h", "hosts:1: a YAML inventory must be a mapping"},
		{"plugin: aws_ec2", "hosts:1: only Ansible can run an inventory plugin"},
		{`{"_meta": {"hostvars": {}},` + "\n" + `"g": {"hosts": "h"}}`, `hosts:2: hosts and children of group "g" must be lists`},
		{"#!/bin/sh\necho hunter2 >&2; exit 3", "hosts: the script failed (exit status 3)"},
	} {
		t.Run(c[1], func(t *testing.T) {
			files{"hosts": c[0]}.enter(t)
			_, err := inventory.Load(t.Context(), sources("hosts"))
			wantError(t, err, c[1])
		})
	}
}

func TestOversizedFileIsRefused(t *testing.T) {
	files{"hosts": ""}.enter(t)
	check(t, os.Truncate("hosts", 1<<30))
	_, err := inventory.Load(t.Context(), sources("hosts"))
	wantError(t, err, "hosts: the file is larger than 64 MiB")
}

func TestDoubtfulInputIsAWarning(t *testing.T) {
	for want, content := range map[string]files{
		`hosts:2: no section defines child group "nfs"`:    {"hosts": "[g:children]\nnfs"},
		`hosts:1: a host name holds "="`:                   {"hosts": "ansible_user=root"},
		"hosts:1: the range runs backwards":                {"hosts": "h[3:1]"},
		"hosts:2: the # and what follows it":               {"hosts": "[all:vars]\nrelease=v3.9 # why"},
		`hosts:2: "host" in group "g" is skipped`:          {"hosts": "g:\n  host:\n    h:"},
		`hosts:2: hosts of group "g" is read as one name`:  {"hosts": "g:\n  hosts:\n    a\n    b"},
		"all.yaml: not read, because group_vars/all.yml e": {"hosts": "h", "group_vars/all.yml": "", "group_vars/all.yaml": ""},
		"./group_vars is not read":                         {"hosts/a": "h", "group_vars/all": ""},
	} {
		t.Run(want, func(t *testing.T) {
			if got := content.load(t, inventory.Options{}).Warnings(); len(got) != 1 || !strings.Contains(got[0], want) {
				t.Errorf("got %q", got)
			}
		})
	}
}

func TestSeveralSources(t *testing.T) {
	inv := files{
		"dir/10-a.yml":        "g:\n  hosts:\n    a: {x: first}",
		"dir/9-b.ini":         "[g]\na x=second\nb",
		"dir/README.md":       "not an inventory",
		"dir/.hidden":         "not an inventory",
		"dir/group_vars/g":    "y: beside the directory\nz: early",
		"more/hosts":          "[g]\nc",
		"more/group_vars/g":   "z: late",
		"more/group_vars/all": "y: weaker than any group",
	}.load(t, sources("dir", "more/hosts", "d:2222, [2001:db8::1]:22,"))
	equal(t, "d,2001:db8::1,a,b,c", names(inv.Hosts()))
	wantTexts(t, inv.Group("g")[0], map[string]string{"x": "second", "y": "beside the directory", "z": "late"})
	equal[any](t, 2222, variable(t, inv.Hosts()[0], "ansible_port").Data())
}

func TestExecutableINIIsStillINI(t *testing.T) {
	files{"hosts": "[g]\nh"}.enter(t)
	check(t, os.Chmod("hosts", 0o700))
	equal(t, "h", names(mustLoad(t, sources("hosts")).Hosts()))
}

func TestInventoryScripts(t *testing.T) {
	const groups = `"g": {"hosts": ["a"], "children": ["k"], "vars": {"v": 1e3}}, "k": ["b"]`
	for name, script := range map[string]string{
		"with _meta":   `[ "$1" = --list ] && echo '{"_meta": {"hostvars": {"b": {"me": "b"}}}, ` + groups + `}'`,
		"host by host": `case $1 in --list) echo '{` + groups + `}';; --host) echo "{\"me\": \"$2\"}";; esac`,
	} {
		t.Run(name, func(t *testing.T) {
			inv := fromText(t, "#!/bin/sh\n"+script)
			equal(t, "a,b", names(inv.Group("g")))
			wantTexts(t, inv.Group("k")[0], map[string]string{"me": "b"})
			equal[any](t, 1000.0, variable(t, inv.Group("k")[0], "v").Data())
		})
	}
}

func TestOwnListingReadsBack(t *testing.T) {
	inv := mustLoad(t, sources(samples+"openshift/hosts"))
	saved, err := os.Create(filepath.Join(t.TempDir(), "saved.json"))
	check(t, err)
	defer saved.Close()
	check(t, inv.WriteJSON(saved, nil, true))
	equal(t, listing(t, inv, nil, true), listing(t, mustLoad(t, sources(saved.Name())), nil, true))
}
