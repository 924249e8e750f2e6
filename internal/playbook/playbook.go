// Package playbook runs a vendor's Ansible playbook as one supervised step.
package playbook

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"strings"
	"time"

	"nodelift/internal/host"
	"nodelift/internal/wait"
)

// timeout is far above any control plane's upgrade. Silence is reported long before it.
const timeout = 6 * time.Hour

// Settings say where and how playbooks run.
type Settings struct {
	// HostName is the inventory host that runs them, or "" for this machine.
	HostName string
	Dir      string
	// Inventories are paths on the machine that runs them.
	Inventories []string
	// Variables may hold secrets, so they travel in a file and never in arguments.
	Variables map[string]any
	// Arguments and Environment pass on the operator's own connection settings.
	Arguments, Environment []string
}

// Where names the machine that runs the playbooks.
func (s Settings) Where() string {
	if s.HostName == "" {
		return "this machine"
	}
	return s.HostName
}

// Runner runs playbooks as the user that logs in, with that user's keys and Ansible settings.
type Runner struct {
	Settings
	Host host.Host
}

// Play is one run of a playbook.
type Play struct {
	// Path is relative to Settings.Dir.
	Path      string
	Variables map[string]any
	Limit     []string
	// Key lets a later run find this one: see host.Command.
	Key    string
	Become bool
	// Facts is for a playbook that needs those of the hosts outside its limit.
	Facts *SharedFacts
}

// SharedFacts is a fact cache that a playbook fills, with no limit, before the first play with that Key.
type SharedFacts struct{ Playbook, Key string }

// Run starts the playbook with no terminal and an empty fact cache, and follows it to its end.
// With no terminal a pause cannot stop it, and with no cache it cannot trust an old version.
func (r *Runner) Run(ctx context.Context, report wait.Reporter, play Play) error {
	variables := map[string]any{}
	maps.Copy(variables, r.Variables)
	maps.Copy(variables, play.Variables)
	encoded, err := json.Marshal(variables)
	if err != nil {
		return err
	}
	stateDir, err := r.Host.Output(ctx, fmt.Sprintf(`state=${XDG_STATE_HOME:-$HOME/.local/state}/nodelift
mkdir -p -m 700 "$state"
umask 077
%sprintf %%s "$state"`, host.Decode(encoded, `>"$state"/`+host.Quote(play.Key+".json"))))
	if err != nil {
		return err
	}
	scratch := stateDir + "/" + play.Key
	err = r.Host.Detach(ctx, report, host.Command{
		Name: strings.TrimSuffix(path.Base(play.Path), ".yml"), For: "the playbook to end", Timeout: timeout,
		Script: r.script(play, stateDir), Key: play.Key, StateDir: stateDir, Reader: &reader{},
	})
	if err == nil { // a playbook that had ended earlier did not remove this copy
		err = r.Host.Do(ctx, "rm -f "+host.Quote(scratch+".json"))
	}
	return err
}

func (r *Runner) script(play Play, stateDir string) string {
	variables, cache := stateDir+"/"+play.Key+".json", stateDir+"/"+play.Key+".facts"
	run := func(playbook string, arguments ...string) string {
		if play.Become {
			arguments = append(arguments, "--become")
		}
		environment := []string{"ANSIBLE_CACHE_PLUGIN_CONNECTION=" + cache}
		if play.Facts != nil {
			environment = append(environment, "ANSIBLE_CACHE_PLUGIN=jsonfile")
		}
		return r.command(environment, "ansible-playbook", append(arguments, "-e", "@"+variables, path.Join(r.Dir, playbook))...)
	}
	var limit []string
	if len(play.Limit) > 0 {
		limit = []string{"--limit", strings.Join(play.Limit, ",")}
	}
	const ending = "\nstatus=$?\nrm -rf %s\nexit $status\n"
	if play.Facts == nil {
		return "rm -rf " + host.Quote(cache) + "\n" + run(play.Path, append(limit, "--flush-cache")...) + fmt.Sprintf(ending, host.Quote(cache, variables))
	}
	// Playbooks run one at a time, so one cache serves. The file beside it says whose facts it holds.
	cache = stateDir + "/shared-facts"
	return fmt.Sprintf(`{ [ "$(cat %[1]s.key 2>/dev/null)" = %[2]s ] || { rm -rf %[1]s %[1]s.key && %[3]s && echo %[2]s >%[1]s.key; }; } && %[4]s`,
		host.Quote(cache), host.Quote(play.Facts.Key), run(play.Facts.Playbook), run(play.Path, limit...)) + fmt.Sprintf(ending, host.Quote(variables))
}

// command runs an Ansible program from the playbooks' directory, whose ansible.cfg they count on.
func (r *Runner) command(environment []string, program string, arguments ...string) string {
	words := []string{"env", "ANSIBLE_NOCOLOR=1", "ANSIBLE_FORCE_COLOR=0", "ANSIBLE_NOCOWS=1", "ANSIBLE_RETRY_FILES_ENABLED=0", "PYTHONUNBUFFERED=1"}
	words = append(append(append(words, r.Environment...), environment...), program)
	for _, inventory := range r.Inventories {
		words = append(words, "-i", inventory)
	}
	return "cd " + host.Quote(r.Dir) + " && " + host.Quote(append(append(words, r.Arguments...), arguments...)...)
}
