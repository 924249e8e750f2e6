package actions

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"strings"

	"nodelift/internal/etcd"
	"nodelift/internal/event"
	"nodelift/internal/host"
	"nodelift/internal/plan"
	"nodelift/internal/wait"
	"nodelift/internal/words"
)

const uploadChunk = 2 << 20

// EtcdSnapshot saves a verified snapshot on the host. It holds every Secret, so it never touches this machine's disk.
// Each run takes its own, as that of a run that stopped early may be days old.
func (n *Node) EtcdSnapshot() plan.Step {
	return plan.Step{
		Step: event.Step{
			ID:   "etcd-snapshot",
			What: "Save a snapshot of etcd under " + host.StateDir + "/backups, and verify it",
			Why:  "A control plane cannot be downgraded. This is the way back.",
		},
		Do: func(ctx context.Context, report wait.Reporter) error {
			ctx, cancel := context.WithTimeout(ctx, CommandTimeout)
			defer cancel()
			files := n.Layout.Etcd(n.Facts.Machine)
			member, err := files.Read(ctx, n.Host)
			if err != nil {
				return err
			}
			failures := errors.New("no etcd member gave a snapshot")
			for _, member.URL = range files.URLs {
				err := n.snapshot(ctx, report, member)
				if err == nil {
					return nil
				}
				failures = errors.Join(failures, err)
			}
			return failures
		},
	}
}

func (n *Node) snapshot(ctx context.Context, report wait.Reporter, member etcd.Member) error {
	dir := host.BackupDir(n.BackupName)
	file := dir + "/etcd-snapshot.db"
	draft := host.Quote(file + ".part")
	if err := n.Host.Do(ctx, host.MakeStateDir+fmt.Sprintf("mkdir -p %s\n: >%s\nchmod 600 %[2]s", host.Quote(dir), draft)); err != nil {
		return err
	}

	var size int64
	upload := bufio.NewWriterSize(writerFunc(func(chunk []byte) error {
		size += int64(len(chunk))
		return n.Host.Do(ctx, host.Decode(chunk, ">>"+draft))
	}), uploadChunk)
	sum := sha256.New()
	if err := errors.Join(member.Snapshot(ctx, io.MultiWriter(upload, sum)), upload.Flush()); err != nil {
		return err
	}

	stored, err := n.Host.Output(ctx, fmt.Sprintf("sync %[1]s\nsha256sum <%[1]s", draft))
	if err != nil {
		return err
	}
	if !strings.HasPrefix(stored, fmt.Sprintf("%x", sum.Sum(nil))) {
		return errors.New("the snapshot on the host's disk is not the one that etcd sent")
	}
	if err := n.Host.Do(ctx, "mv -f "+draft+" "+host.Quote(file)); err != nil {
		return err
	}
	n.snapshotAt.Store(new(file + " on " + n.Facts.Name))
	report.Note(fmt.Sprintf("%s is verified (%s)", file, words.Bytes(size)))
	return nil
}

type writerFunc func([]byte) error

func (write writerFunc) Write(data []byte) (int, error) { return len(data), write(data) }
