package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"nodelift/internal/finding"
)

func TestBadInputIsOneLineAndExitCodeTwo(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "tour")
	dir := t.TempDir()
	file := func(name, content string) string {
		c.must(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
		return filepath.Join(dir, name)
	}
	withSetting := func(name, line string) string {
		return file(name, "[masters]\nm1 ansible_host=127.0.0.1\n[all:vars]\n"+line+"\n")
	}
	for want, args := range map[string][]string{
		"missing":                           {"-i", filepath.Join(dir, "missing")},
		"malformed:2":                       {"-i", file("malformed", "[masters]\nm1 just-a-word\n")},
		`"banana" is not a version`:         {"-i", c.Inventory(), "--to", "banana"},
		"nowhere":                           {"-i", c.Inventory(), "--limit", "nowhere"},
		`no check "swp"`:                    {"-i", c.Inventory(), "--ignore-check", "swp"},
		"cannot be ignored":                 {"-i", c.Inventory(), "--ignore-check", "ssh"},
		`"0" is neither a count`:            {"-i", c.Inventory(), "--max-unavailable", "0"},
		"--become-password-file":            {"-i", c.Inventory(), "-K"},
		`"cache" is not a namespace/name`:   {"-i", c.Inventory(), "--delete-emptydir-data=cache"},
		"settle:4: nodelift_settle":         {"-i", withSetting("settle", "nodelift_settle=soon")},
		"yes:4: nodelift_yes is not":        {"-i", withSetting("yes", "nodelift_yes=true")},
		"all:4: nodelift_delete_emptydir_d": {"-i", withSetting("all", "nodelift_delete_emptydir_data=*")},
	} {
		c.staysUnchanged(func() {
			run := nodelift(t, append([]string{"upgrade", "--yes", "--to", "3.10"}, args...)...).exits(2).says(want)
			if run.stdout != "" || strings.Count(run.stderr, "\n") != 1 {
				t.Errorf("%v printed %q and %q", args, run.stdout, run.stderr)
			}
		})
	}
}

// blocksOnce demands exit code 3 with a single blocker, and nothing changed.
func (c rehearsal) blocksOnce(to string, texts ...string) {
	c.t.Helper()
	c.staysUnchanged(func() {
		c.run("upgrade", "--to", to, "--yes").exits(3).says(texts...).says("Preflight found 1 blocker. Nothing was changed.")
	})
}

func TestAnUnreachableHostBlocks(t *testing.T) {
	t.Parallel()
	for _, host := range []string{node01, master1} {
		c := rehearse(t, "tour")
		c.SetReachable(host, false)
		c.blocksOnce("3.10", "BLOCKER  ssh", "on: "+host)
	}
}

func TestAChangedHostKeyBlocks(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "tour")
	knownHosts := filepath.Join(filepath.Dir(c.Inventory()), "known_hosts")
	content, err := os.ReadFile(knownHosts)
	c.must(err)
	lines := strings.Split(strings.TrimSpace(string(content)), "\n")
	key := func(line string) string { return strings.Fields(line)[2] }
	c.replace(knownHosts, key(lines[len(lines)-1]), key(lines[0]))
	c.blocksOnce("3.10", "BLOCKER  ssh", "has changed", "known_hosts", "SHA256:")
}

func TestAnImpossibleTargetBlocks(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "tour")
	for target, want := range map[string]string{
		"3.11": "--to 3.10, then --to 3.11",
		"3.9":  "cannot be downgraded",
		"3.1":  "3.1 is not an OpenShift release",
		"3.8":  "3.8 is not an OpenShift release",
		"4.2":  "4.2 is not an OpenShift release",
	} {
		c.blocksOnce(target, "BLOCKER  upgrade-path", want)
	}
	c.run("check", "--to", "3.10.1", "-o", "json").exits(3).finds(finding.Blocker, "packages", node01, "no atomic-openshift", "is on offer as 3.10.")
}

func TestANodeGroupThatDoesNotExistBlocks(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "tour")
	c.replace(c.Inventory(), "=node-config-infra", "=node-config-gpu")
	c.blocksOnce("3.10", "on: "+infra1, "node-config-gpu has no ConfigMap")
}

func TestSecretsAndControlCodesFromHostsNeverReachTheOutput(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "tour")
	const secret = "correct-horse-battery"
	c.must(c.SetVariable("oreg_auth_password", secret))
	c.write(node01, "/etc/fstab", "//nas/share /mnt cifs password="+secret+" 0 0\n/var/swapfile swap swap defaults 0 0\n# \x1b]0;title\a\x1b[2J\n")
	state := t.TempDir()
	run := c.run("upgrade", "--to", "3.10", "--yes", "--limit", node01, "--state-dir", state).exits(0).says("password=********")
	journals, _ := filepath.Glob(state + "/runs/*.jsonl")
	journal, err := os.ReadFile(journals[0])
	c.must(err)
	if everything := run.stdout + run.stderr + string(journal); strings.Contains(everything, secret) || strings.Contains(everything, "\x1b") || strings.Contains(everything, `\u001b`) {
		t.Errorf("a secret or an escape code got through:\n%s", run.stdout)
	}
}

func TestSettingsLiveInTheInventoryAndFlagsWin(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "tour")
	c.must(c.AddPod(barePod("debug")))
	c.run("plan").exits(2).says("plan needs --to")
	for name, value := range map[string]string{"to": "3.10", "max_unavailable": "2", "delete_unmanaged_pods": "team/other, team/debug"} {
		c.must(c.SetVariable("nodelift_"+name, value))
	}
	c.run("plan").exits(0).says("to 3.10.", "up to 2 at a time")
	c.run("plan", "--max-unavailable", "1").exits(0).says("Workers (one at a time)")
}
