package ansible

import (
	"encoding/json"
	"strings"

	"sigs.k8s.io/yaml"

	"nodelift/internal/practice/shell"
)

// DefaultInventory is read when the command line names none.
const DefaultInventory = "/etc/ansible/hosts"

const commonOptions = "i|inventory= e|extra-vars= l|limit= b|become version "

func load(p *shell.Process, o shell.Options) (*Inventory, error) {
	inv := &Inventory{groups: map[string]*group{}, hosts: map[string]Variables{}, extra: Variables{}}
	inv.group("all")
	if len(o.Operands) != 1 || len(o.All("i")) > 1 || strings.ContainsAny(o.Get("l", ""), "!&*~@[") {
		return nil, shell.Refusef("anything but one operand, one inventory, and a limit of names and groups")
	}
	file := o.Get("i", DefaultInventory)
	text, err := p.FS.ReadFile(file)
	if err == nil {
		err = inv.parse(string(text))
	}
	if err != nil {
		return nil, p.Failf(1, "ERROR! Unable to parse %s as an inventory source: %v", file, err)
	}
	for _, argument := range o.All("e") {
		if err := inv.addExtra(p, argument); err != nil {
			return nil, p.Failf(1, "ERROR! Invalid extra vars data supplied. '%s' could not be made into a dictionary: %v", argument, err)
		}
	}
	return inv, nil
}

func (inv *Inventory) addExtra(p *shell.Process, argument string) (err error) {
	data := []byte(argument)
	if file, ok := strings.CutPrefix(argument, "@"); ok {
		if data, err = p.FS.ReadFile(file); err != nil {
			return err
		}
	} else if !strings.HasPrefix(argument, "{") {
		inv.extra.assign(argument)
		return nil
	}
	var values map[string]json.RawMessage
	err = yaml.Unmarshal(data, &values)
	for name, value := range values {
		text := string(value)
		_ = json.Unmarshal(value, &text) // what is no string stays as JSON
		inv.extra[name] = text
	}
	return err
}

func program(options string, run func(*shell.Process, shell.Options, *Inventory) error) shell.Program {
	return shell.WithOptions(commonOptions+options, 0, func(p *shell.Process, o shell.Options) error {
		if o.Has("version") {
			p.Linef("%s %s\n  config file = /etc/ansible/ansible.cfg\n  python version = 2.7.5", p.Name, p.Version)
			return nil
		}
		inv, err := load(p, o)
		if err != nil {
			return err
		}
		return run(p, o, inv)
	})
}

// AdHoc is the ansible command, which here only lists hosts.
func AdHoc() shell.Program {
	return program("list-hosts", func(p *shell.Process, o shell.Options, inv *Inventory) error {
		if !o.Has("list-hosts") {
			return shell.Refusef("anything but --list-hosts")
		}
		hosts := newRun(p, o, inv).Limited(o.Operands[0])
		p.Linef("  hosts (%d):", len(hosts))
		for _, host := range hosts {
			p.Linef("    %s", host)
		}
		return nil
	})
}

// PlaybookCommand is ansible-playbook. find makes a playbook of a file's content, or returns nil.
func PlaybookCommand(find func(content string) func(*Run)) shell.Program {
	return program("flush-cache", func(p *shell.Process, o shell.Options, inv *Inventory) error {
		content, err := p.FS.ReadFile(o.Operands[0])
		if err != nil {
			return p.Failf(1, "ERROR! the playbook: %s could not be found", o.Operands[0])
		}
		playbook := find(string(content))
		if playbook == nil {
			return shell.Refusef("any playbook but the stand-ins")
		}
		run := newRun(p, o, inv)
		playbook(run)
		return run.recap()
	})
}
