package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

var shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")

// commandsOn returns the lines of a page's shell blocks, without their comments.
func commandsOn(t *testing.T, page string) (commands []string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("..", "..", page))
	if err != nil {
		t.Fatal(err)
	}
	for _, block := range shellBlock.FindAllStringSubmatch(string(text), -1) {
		for line := range strings.Lines(block[1]) {
			command, _, _ := strings.Cut(line, " #")
			commands = append(commands, strings.TrimSpace(command))
		}
	}
	if len(commands) == 0 {
		t.Fatal(page, "has no commands")
	}
	return commands
}

// typed starts a command line as a reader of the manual would, on a terminal.
func typed(t *testing.T, dir, line string, environment ...string) *terminal {
	t.Helper()
	if strings.HasSuffix(line, "&") {
		line += " wait $!"
	} else {
		line = "exec " + line
	}
	cmd := exec.Command("sh", "-c", line)
	cmd.Dir, cmd.Env = dir, append([]string{"PATH=" + filepath.Dir(binary) + ":" + os.Getenv("PATH")}, environment...)
	return onTerminal(t, cmd)
}

// succeeds agrees to everything if the command opens the UI, and demands exit code 0.
func (term *terminal) succeeds() {
	term.t.Helper()
	opened := false
	term.until("the UI or the end", func(screen string) bool {
		select {
		case <-term.exited:
			return true
		default:
			opened = strings.Contains(screen, "? help")
			return opened
		}
	})
	if opened {
		term.openPlan()
		term.confirm("y", "Start the")
		term.runAllTheRest()
		term.shows("[End]", "✓ Done")
		term.typeKeys("q")
	}
	term.exits(0)
}

func TestEveryCommandOfTheFirstUpgradeWorks(t *testing.T) {
	t.Parallel()
	dir, state := t.TempDir(), "XDG_STATE_HOME="+t.TempDir()
	for _, line := range commandsOn(t, "docs/first-upgrade.md") {
		t.Log(line)
		if to, isCD := strings.CutPrefix(line, "cd "); isCD {
			dir = filepath.Join(dir, to)
		} else if term := typed(t, dir, line, state); strings.Contains(line, "--serve") {
			term.shows("ready")
			defer func() {
				term.signal(syscall.SIGTERM)
				term.exits(0)
			}()
		} else {
			term.succeeds()
		}
	}
	for file, want := range map[string]string{"plan.txt": "+#/var/swapfile", "upgrade.html": "Upgraded 3 nodes to 3.10"} {
		if text, err := os.ReadFile(filepath.Join(dir, file)); !strings.Contains(string(text), want) {
			t.Errorf("%s lacks %q (%v):\n%s", file, want, err, text)
		}
	}
}

// TestEveryCommandOfTheREADMEWorks gives each line that names an inventory a practice cluster of its own.
func TestEveryCommandOfTheREADMEWorks(t *testing.T) {
	t.Parallel()
	for _, line := range commandsOn(t, "README.md") {
		if line == "go test ./..." { // is what runs this test
			continue
		}
		t.Run(line, func(t *testing.T) {
			t.Parallel()
			dir, installed := filepath.Join("..", ".."), t.TempDir()
			if strings.Contains(line, "-i hosts") {
				var c rehearsal
				if strings.Contains(line, "--to 1.") {
					c = rehearse(t, "kubeadm", smallKubeadm)
				} else {
					c = rehearse(t, "tour")
				}
				dir = filepath.Dir(c.Inventory())
				defer func() {
					if changed := len(c.Changes()) > 0; changed == strings.Contains(line, " check ") {
						t.Errorf("the cluster's changes are %q", c.Changes())
					}
				}()
			}
			if typed(t, dir, line, "GOBIN="+installed).succeeds(); strings.HasPrefix(line, "go install") {
				finish(t, exec.Command(filepath.Join(installed, "nodelift"), "--version")).exits(0).says("nodelift version")
			}
		})
	}
}
