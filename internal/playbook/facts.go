package playbook

import (
	"context"
	"errors"
	"path"
	"regexp"
	"strings"

	"nodelift/internal/host"
	"nodelift/internal/version"
)

// Need is what a plan wants of the machine that runs playbooks.
type Need struct {
	// Playbooks are relative to Settings.Dir.
	Playbooks []string
	// VersionProbe, run in that directory, prints the playbooks' own version.
	VersionProbe string
	// Probes are run there too.
	Probes host.Probes
	// Release, if set, is the one that the playbooks must be for.
	Release version.Version
	// OldestAnsible is the oldest that runs them, and AnsibleLimit, if set, the first that no longer does.
	OldestAnsible, AnsibleLimit version.Version
	// Groups holds the hosts that the inventory there must list too.
	Groups map[string][]string
}

// Facts is what that machine has.
type Facts struct {
	Settings
	// Err is why nothing else is known.
	Err error
	// Ansible and Playbooks are zero when they were not found.
	Ansible, Playbooks version.Version
	// Missing lists the playbooks and helper programs that are not there.
	Missing []string
	// Hosts holds each group as Ansible lists it there. ListErr is what it said if it could not.
	Hosts   map[string][]string
	ListErr string
	// Answers includes those to the Need's own probes.
	Answers host.Answers
}

var firstVersion = regexp.MustCompile(`\d+(\.\d+)+`)

// Survey asks in one round trip.
func (r *Runner) Survey(ctx context.Context, need Need) *Facts {
	if r.Host.Connection == nil {
		return &Facts{Settings: r.Settings, Err: errors.New("its connection settings cannot be used")}
	}
	inDir := func(probe string) string { return "(cd " + host.Quote(r.Dir) + " && { " + probe + "; })" }
	probes := host.Probes{"ansible": "ansible-playbook --version", "version": inDir(need.VersionProbe)}
	for name, probe := range need.Probes {
		probes[name] = inDir(probe)
	}
	required := map[string]string{"flock": "command -v flock", "setsid": "command -v setsid"}
	order := []string{"flock", "setsid"}
	for _, playbook := range need.Playbooks {
		file := path.Join(r.Dir, playbook)
		required[file], order = "[ -f "+host.Quote(file)+" ]", append(order, file)
	}
	for name, probe := range required {
		probes["has "+name] = probe
	}
	for group := range need.Groups {
		probes["group "+group] = "(" + r.command(nil, "ansible", group, "--list-hosts") + " 2>&1)"
	}
	answers, err := r.Host.Ask(ctx, probes)
	facts := &Facts{
		Settings: r.Settings, Err: err, Answers: answers, Hosts: map[string][]string{},
		Ansible:   version.Of(firstVersion.FindString(answers["ansible"].Text)),
		Playbooks: version.Of(firstVersion.FindString(answers["version"].Text)),
	}
	for _, name := range order {
		if !answers["has "+name].OK {
			facts.Missing = append(facts.Missing, name)
		}
	}
	for group := range need.Groups {
		answer := answers["group "+group]
		if !answer.OK {
			facts.ListErr = host.LastLines(answer.Text, 5)
		}
		facts.Hosts[group] = listedHosts(answer.Text)
	}
	return facts
}

func listedHosts(output string) []string {
	_, list, _ := strings.Cut(output, "  hosts (")
	var hosts []string
	for line := range strings.Lines(list) {
		if strings.HasPrefix(line, "    ") {
			hosts = append(hosts, strings.TrimSpace(line))
		}
	}
	return hosts
}
