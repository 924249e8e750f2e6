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

// EtcdFiles says where a host keeps the client credentials for etcd.
type EtcdFiles struct {
	// URLs are tried in turn.
	URLs          []string
	CA, Cert, Key string
}

// EtcdSnapshot saves a verified snapshot on the host. It holds every Secret, so it never touches this machine's disk.
func (n *Node) EtcdSnapshot(files EtcdFiles) plan.Step {
	return n.Once(plan.Step{
		Step: event.Step{
			ID:   "etcd-snapshot",
			What: "Save a snapshot of etcd under " + host.StateDir + "/backups, and verify it",
			Why:  "A control plane cannot be downgraded. This is the way back.",
		},
		Do: func(ctx context.Context, report wait.Reporter) error {
			ctx, cancel := context.WithTimeout(ctx, CommandTimeout)
			defer cancel()
			failures := errors.New("no etcd member gave a snapshot")
			for _, url := range files.URLs {
				err := n.snapshot(ctx, report, url, files)
				if err == nil {
					return nil
				}
				failures = errors.Join(failures, err)
			}
			return failures
		},
	})
}

func (n *Node) snapshot(ctx context.Context, report wait.Reporter, url string, files EtcdFiles) error {
	pems, err := n.Host.Ask(ctx, host.Probes{"ca": host.Cat(files.CA), "cert": host.Cat(files.Cert), "key": host.Cat(files.Key)})
	if err != nil {
		return err
	}
	if !pems["ca"].OK || !pems["cert"].OK || !pems["key"].OK {
		return fmt.Errorf("etcd's client credentials cannot be read (%s, %s, %s)", files.CA, files.Cert, files.Key)
	}
	intent, err := n.Intent(ctx)
	if err != nil {
		return err
	}
	file := intent.BackupDir() + "/etcd-snapshot.db"
	draft := host.Quote(file + ".part")
	if err := n.Host.Do(ctx, fmt.Sprintf("mkdir -p %s\n: >%s\nchmod 600 %[2]s", host.Quote(intent.BackupDir()), draft)); err != nil {
		return err
	}

	var size int64
	upload := bufio.NewWriterSize(writerFunc(func(chunk []byte) error {
		size += int64(len(chunk))
		return n.Host.Do(ctx, host.Decode(chunk, ">>"+draft))
	}), uploadChunk)
	sum := sha256.New()
	member := etcd.Member{URL: url, CA: pems["ca"].Text, Cert: pems["cert"].Text, Key: pems["key"].Text, Dial: n.Host.Dial}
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
