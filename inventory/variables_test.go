package inventory_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"nodelift/inventory"
)

func TestPrecedence(t *testing.T) {
	inv := files{
		"hosts": `[leaf]
h e=line f=line g=line
[parent:children]
leaf
[a_first]
h
[all:vars]
a=all
[parent:vars]
a=parent
b=parent
p=parent
[a_first:vars]
ansible_group_priority=9
b=priority
p=priority
[leaf:vars]
b=leaf
c=leaf`,
		"group_vars/all.yml":       "c: group_vars/all\nd: group_vars/all",
		"group_vars/parent/10.yml": "d: ten",
		"group_vars/parent/9.yml":  "d: nine\ne: nine",
		"host_vars/h":              "f: host_vars\ng: host_vars",
	}.load(t, inventory.Options{ExtraVars: []string{"g=extra"}})
	h := inv.Hosts()[0]
	wantTexts(t, h, map[string]string{
		"a": "parent", "p": "priority", "b": "leaf", "c": "group_vars/all", "d": "nine", "e": "line", "f": "host_vars", "g": "extra",
	})
	equal(t, "group_vars/parent/9.yml:1", variable(t, h, "d").Origin())
	equal(t, []string{"a", "b", "c", "d", "e", "f", "g", "p"}, h.VarNames())
	equal(t, []string{"a_first", "leaf", "parent"}, h.Groups())
}

func TestHashBehaviour(t *testing.T) {
	for merge, want := range map[bool]string{false: `{"a": {"y": 2}}`, true: `{"a": {"x": 1,"y": 2},"b": 1}`} {
		inv := files{"hosts": "h", "group_vars/all": "d: {a: {x: 1}, b: 1}", "host_vars/h": "d: {a: {y: 2}}"}.
			load(t, inventory.Options{Config: &inventory.Config{MergeHashes: merge}})
		wantTexts(t, inv.Hosts()[0], map[string]string{"d": want})
	}
}

func TestExtraVars(t *testing.T) {
	inv := files{"hosts": "h", "extra.yml": "file: 1.20"}.load(t, inventory.Options{
		ExtraVars: []string{`n=5 quoted="a \"b\"" jinja={{ n | int + 1 }}`, `{"json": true}`, "@extra.yml"},
	})
	h := inv.Hosts()[0]
	wantTexts(t, h, map[string]string{"quoted": `a "b"`, "jinja": "6", "file": "1.20"})
	equal(t, []any{"5", true}, []any{variable(t, h, "n").Data(), variable(t, h, "json").Data()})

	_, err := inventory.Load(t.Context(), inventory.Options{Sources: []string{"hosts"}, ExtraVars: []string{"password=a hunter2"}})
	wantError(t, err, "-e: word 2 is not key=value")
}

func TestExtraVarsForAPlaybook(t *testing.T) {
	opts := inventory.Options{
		Sources:   []string{"h,"},
		ExtraVars: []string{"a=1 b={{ a }}", "{a: [2], raw: !unsafe '{{ x }}'}", "@" + samples + "vault/group_vars/nodes.yml"},
	}
	closed, _ := mustLoad(t, opts).ExtraVars()["inline"].(map[string]any)
	equal(t, true, strings.HasPrefix(fmt.Sprint(closed["__ansible_vault"]), "$ANSIBLE_VAULT;1.2"))

	opts.VaultPasswordFiles = []string{samples + "vault/password"}
	equal(t, map[string]any{
		"a": []any{2}, "b": "{{ a }}", "raw": map[string]any{"__ansible_unsafe": "{{ x }}"}, "inline": "from-the-value",
	}, mustLoad(t, opts).ExtraVars())
	equal(t, nil, mustLoad(t, sources("h,")).ExtraVars())
}

func TestVersionsKeepTheirText(t *testing.T) {
	h := files{
		"hosts":          "h line=3.10 quoted=\"3.10\" reference='{{ line }}'\n[all:vars]\nnoted=3.10 # why\ntwice={{reference}}",
		"group_vars/all": "yaml: 3.10",
	}.load(t, inventory.Options{}).Hosts()[0]
	for _, name := range h.VarNames() {
		value := variable(t, h, name)
		equal(t, []any{name, "3.10", 3.1}, []any{name, value.Text(), value.Data()})
	}
}

func TestYAMLScalarsAreVersion11(t *testing.T) {
	for text, want := range map[string]any{
		"yes": true, "Off": false, "y": "y", "~": nil, `"yes"`: "yes", "!!str 1": "1", "0644": 420, "089": "089", "0o17": "0o17",
		"0x1F": 31, "1_000": 1000, "22:22": 1342, "1:30.5": 90.5, "1e3": "1e3", "1.0e+3": 1000.0, "2020-01-02": "2020-01-02",
		"{<<: [{a: 1}, {a: 2, b: 2}], b: 3, b: 4}": map[string]any{"a": 1, "b": 4},
		"!unsafe ['{{ kept }}']":                   []any{"{{ kept }}"},
	} {
		equal(t, want, variable(t, fromText(t, "g:\n  hosts:\n    h:\n      v: "+text).Hosts()[0], "v").Data())
	}
}

func TestBool(t *testing.T) {
	h := fromText(t, `h a=True b=yes c="'true'" d=1 e=false f=No g=None odd=hunter2`).Hosts()[0]
	for name, want := range map[string]bool{"a": true, "b": true, "c": true, "d": true, "e": false, "f": false, "g": false, "unset": false} {
		got, err := variable(t, h, name).Bool()
		check(t, err)
		equal(t, want, got)
	}
	_, err := variable(t, h, "odd").Bool()
	wantError(t, err, `hosts:1: variable "odd": the value is neither true nor false`)
	equal(t, []bool{true, false}, []bool{variable(t, h, "g").Defined(), variable(t, h, "unset").Defined()})
}

func TestTemplatesSeeTheInventory(t *testing.T) {
	inv := fromText(t, `[g]
a.example.com ip=192.0.2.1
b.example.com ip="192.0.2.{{ 1 + 1 }}"
[g:vars]
short={{ inventory_hostname_short }} in {{ group_names | join }}
key={{ inventory_dir }}/key
last={{ hostvars[groups['g'][-1]].ip }}
ips={{ groups.g | map('extract', hostvars, 'ip') | join(',') }}
nested={'k': ['{{ ip }}']}
broken={{ ansible_default_ipv4.address }}
mended={{ broken | default('fallback') }}`)
	key, err := filepath.Abs("key")
	check(t, err)
	wantTexts(t, inv.Hosts()[0], map[string]string{
		"short": "a in g", "key": key, "last": "192.0.2.2", "ips": "192.0.2.1,192.0.2.2",
		"nested": `{"k": ["192.0.2.1"]}`, "mended": "fallback",
	})
}

func TestRenderingErrorsNameTheVariable(t *testing.T) {
	var text strings.Builder
	text.WriteString("h\n[all:vars]\nundefined=hunter2{{ nope }}\nvia={{ undefined }}\nloop={{ loop2 | default(1) }}\nloop2={{ loop }}\nv0=hunter2\nl0=[1]\nr0=1\n")
	for i := range 60 {
		fmt.Fprintf(&text, "v%d={{ v%d }}{{ v%[2]d }}\nl%[1]d=['{{ l%[2]d }}', '{{ l%[2]d }}']\nr%[1]d={{ r%[2]d }}\n", i+1, i)
	}
	h := fromText(t, text.String()).Hosts()[0]
	for name, want := range map[string]string{
		"via":  `hosts:4: variable "via": hosts:3: variable "undefined": "nope" is undefined`,
		"loop": `hosts:5: variable "loop": it refers to itself`,
		"v40":  "larger than 1 MiB",
		"l40":  "more than 1000000 steps",
		"r60":  "references nest more than 50 levels",
	} {
		_, err := h.Var(name)
		wantError(t, err, want)
	}
}

func TestVaults(t *testing.T) {
	dir, err := filepath.Abs(samples + "vault")
	check(t, err)
	opts := sources(dir + "/hosts")
	_, err = inventory.Load(t.Context(), opts)
	wantError(t, err, "all.yml: encrypted with Ansible Vault; give the password with --vault-password-file")

	files{"wrong": "hunter2", "script": "#!/bin/sh\necho sample-vault-password"}.enter(t)
	opts.VaultPasswordFiles = []string{"wrong"}
	_, err = inventory.Load(t.Context(), opts)
	wantError(t, err, "all.yml: the vault password is wrong")

	for _, passwords := range [][]string{{dir + "/password"}, {"wrong", "prod@script"}} {
		opts.VaultPasswordFiles = passwords
		wantTexts(t, mustLoad(t, opts).Hosts()[0], map[string]string{"ansible_become_password": "from-the-file", "inline": "from-the-value"})
	}
}

func TestNoDefaultHidesAClosedVault(t *testing.T) {
	vars := readFile(t, samples+"vault/group_vars/nodes.yml")
	line := strings.Count(vars, "\n") + 1
	h := files{"hosts": "h", "group_vars/all": vars + `v: "{{ inline | default('x') }}"`}.load(t, inventory.Options{}).Hosts()[0]
	_, err := h.Var("v")
	wantError(t, err, fmt.Sprintf(`group_vars/all:%d: variable "v": group_vars/all:1: variable "inline": encrypted`, line))
}
