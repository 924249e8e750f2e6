package actions

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"nodelift/internal/event"
	"nodelift/internal/host"
	"nodelift/internal/plan"
	"nodelift/internal/wait"
)

// Script is the operator's own, to run on each drained node.
type Script struct{ Name, Content string }

// ID tells one script from another.
func (s Script) ID() string { return fmt.Sprintf("run-%.5x", sha256.Sum256([]byte(s.Content))) }

// command reads the #! line as the kernel would, so that the script also runs where /var is mounted noexec.
func (s Script) command(file string) string {
	first, _, _ := strings.Cut(s.Content, "\n")
	line, found := strings.CutPrefix(first, "#!")
	words := strings.Fields(line)
	switch {
	case !found || len(words) == 0:
		words = []string{"sh"}
	case len(words) > 2:
		words = []string{words[0], strings.Join(words[1:], " ")}
	}
	return host.Quote(append(words, file)...)
}

// RunScript runs the script as root, to its end once. Its text stays out of the journal, as it may hold credentials.
func (n *Node) RunScript(script Script) plan.Step {
	id := script.ID()
	file := host.StateDir + "/" + id
	return n.onceAs(id, plan.Step{
		Step:    event.Step{ID: "run", What: "Run " + script.Name + " as root", Why: "The node is empty, so the script may restart what it likes."},
		Commits: true,
		Do: func(ctx context.Context, report wait.Reporter) error {
			if n.intent != nil && n.intent.RebootedFrom != "" { // that reboot was for another script
				if err := n.Record(ctx, func(intent *host.Intent) { intent.RebootedFrom = "" }); err != nil {
					return err
				}
			}
			return n.Resumable(ctx, id, func(key string) error {
				if err := n.Edit(ctx, host.Write(file, 0o600, script.Content)); err != nil {
					return err
				}
				return n.Host.Detach(ctx, report, host.Command{Name: "run", For: script.Name + " to end", Script: script.command(file), Timeout: n.ScriptTimeout, Key: key})
			})
		},
	})
}
