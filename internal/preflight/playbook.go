package preflight

import (
	"maps"
	"slices"
	"strings"

	"nodelift/internal/finding"
	"nodelift/internal/playbook"
	"nodelift/internal/words"
)

// PlaybookNeed returns nil unless the run is a possible upgrade that delegates something.
func (in *Input) PlaybookNeed() *playbook.Need {
	if in.Operation != Upgrade || in.API == nil || in.impossible != nil {
		return nil
	}
	return in.Rules.PlaybookNeed(in)
}

func checkPlaybook(in *Input) []finding.Finding {
	need, has := in.PlaybookNeed(), in.Playbooks
	if in.APIErr != nil {
		return One(Unchecked(noAPI))
	}
	if in.impossible != nil {
		return One(Unchecked(noTarget))
	}
	if need == nil {
		return One(OK("no playbook is needed"))
	}
	wanted := "the playbooks"
	if !need.Release.IsZero() {
		wanted += " for " + need.Release.String()
	}
	const elsewhere = ", or name a host that has it with --playbook-host."
	var f finding.Finding
	switch where := has.Where(); {
	case has.Err != nil:
		f = failure(has.Err)
		f.Summary = "the playbook cannot be run on " + where + ": " + f.Summary
	case has.Ansible.IsZero():
		f = Blocker("this upgrade needs the vendor's playbook, and %s has no ansible-playbook", where).
			WithRemedy("Install Ansible " + need.OldestAnsible.String() + " or later" + elsewhere)
	case len(has.Missing) > 0:
		f = Blocker("%s lacks what the playbook step needs", where).WithEvidence(strings.Join(has.Missing, "\n")).
			WithRemedy("Install " + wanted + " and give their place with --playbook-dir" + elsewhere)
	case !need.Release.IsZero() && !has.Playbooks.IsZero() && has.Playbooks.Minor() != need.Release:
		f = Blocker("the playbooks in %s on %s are version %s, and this upgrade needs those of %s", has.Dir, where, has.Playbooks, need.Release).
			WithRemedy("Update them, or give another place with --playbook-dir.")
	case has.Ansible.Before(need.OldestAnsible):
		f = Blocker("Ansible on %s is %s, and the playbooks need %s or later", where, has.Ansible, need.OldestAnsible)
	case !need.AnsibleLimit.IsZero() && !has.Ansible.Before(need.AnsibleLimit):
		f = Blocker("Ansible on %s is %s, and the playbooks do not run on %s or later", where, has.Ansible, need.AnsibleLimit).
			WithRemedy("Install an older Ansible" + elsewhere)
	case has.ListErr != "":
		f = Blocker("Ansible on %s cannot read %s", where, strings.Join(has.Inventories, ", ")).WithEvidence(has.ListErr).
			WithRemedy("Give the inventory's path there with --playbook-inventory.")
	case otherHosts(need, has) != "":
		f = Blocker("%s on %s does not list the same hosts as this inventory", strings.Join(has.Inventories, ", "), where).WithEvidence(otherHosts(need, has)).
			WithRemedy("Copy the inventory there, or give its path with --playbook-inventory.")
	case has.Playbooks.IsZero():
		f = Warning("the version of the playbooks in %s on %s cannot be told", has.Dir, where).WithRemedy("Make sure that they are " + wanted + " that you mean.")
	default:
		f = OK("the playbooks of %s run on %s, with Ansible %s", has.Playbooks, where, has.Ansible)
	}
	return One(f)
}

func otherHosts(need *playbook.Need, has *playbook.Facts) string {
	var lines []string
	for _, group := range slices.Sorted(maps.Keys(need.Groups)) {
		here, there := need.Groups[group], has.Hosts[group]
		if only := without(here, there); len(only) > 0 {
			lines = append(lines, group+", only here: "+words.List(only, 5))
		}
		if only := without(there, here); len(only) > 0 {
			lines = append(lines, group+", only there: "+words.List(only, 5))
		}
	}
	return strings.Join(lines, "\n")
}

func without(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
}
