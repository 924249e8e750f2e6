package actions

import (
	"context"
	"fmt"
	"path"
	"strings"

	"nodelift/internal/event"
	"nodelift/internal/host"
	"nodelift/internal/plan"
	"nodelift/internal/wait"
)

// Edit changes files on the host, keeping a backup of each.
func (n *Node) Edit(ctx context.Context, edits ...host.Edit) error {
	intent, err := n.Intent(ctx)
	for i := 0; err == nil && i < len(edits); i++ {
		edit, replaces := edits[i], false
		edit.Change = func(old string) (string, error) {
			content, err := edits[i].Change(old)
			replaces = old != "" && content != old
			return content, err
		}
		if err = n.Host.EditFile(ctx, intent.BackupDir(), edit); err == nil && replaces {
			n.announceBackup(intent, edit.Path)
		}
	}
	return err
}

// Keep backs up files that another program is about to change.
func (n *Node) Keep(ctx context.Context, files ...string) error {
	intent, err := n.Intent(ctx)
	if err != nil {
		return err
	}
	var script strings.Builder
	for _, file := range files {
		fmt.Fprintf(&script, "%sif [ -e %[2]s ]; then echo %[2]s; fi\n", host.Backup(intent.BackupDir(), file), host.Quote(file))
	}
	kept, err := n.Host.Output(ctx, script.String())
	for file := range strings.Lines(kept) {
		n.announceBackup(intent, strings.TrimSuffix(file, "\n"))
	}
	return err
}

func (n *Node) announceBackup(intent *host.Intent, file string) {
	backup := &event.Backup{File: file, Copy: path.Join(intent.BackupDir(), file)}
	n.Emit(event.Event{Type: event.BackedUp, Host: n.Facts.Name, Message: file + " is kept as " + backup.Copy, Backup: backup})
}

// EditConfig changes one file that a service loads, ahead of that service's restart.
func (n *Node) EditConfig(id, what, why, diff string, edit host.Edit) plan.Step {
	return plan.Step{
		Step:    event.Step{ID: id, What: what, Why: why, Diff: diff},
		Commits: true,
		Do:      func(ctx context.Context, _ wait.Reporter) error { return n.Edit(ctx, edit) },
	}
}

// Backups says where the host's earlier files are, and where this run's etcd snapshot is if it took one.
func (n *Node) Backups() string {
	dir := host.StateDir + "/backups"
	if n.intent != nil {
		dir = n.intent.BackupDir()
	}
	where := fmt.Sprintf("The files that nodelift replaced on %s are under %s, by their own paths: copy them back with cp -a.", n.Facts.Name, dir)
	if snapshot := n.snapshotAt.Load(); snapshot != nil {
		return where + " The verified etcd snapshot is " + *snapshot + "."
	}
	return where + " An etcd snapshot from an earlier run is " + host.StateDir + "/backups/RUN/etcd-snapshot.db on the first control-plane host."
}
