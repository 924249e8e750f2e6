// Package etcd makes the few gRPC calls to an etcd member that an upgrade needs, so that hosts need no etcdctl.
// They are the same from etcd 3.0 on, which its JSON gateway is not.
package etcd

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"io"
)

// Snapshot streams a consistent snapshot to w, and checks it against the checksum that etcd appends.
func (m Member) Snapshot(ctx context.Context, w io.Writer) error {
	const blobField = 3
	sum := sha256.New()
	var latest []byte // the last message is the checksum of all before it
	err := m.call(ctx, "Maintenance/Snapshot", func(reply message) error {
		sum.Write(latest)
		latest = reply.bytes(blobField)
		_, err := w.Write(latest)
		return err
	})
	if err == nil && !bytes.Equal(latest, sum.Sum(nil)) {
		return errors.New("the snapshot does not match its checksum")
	}
	return err
}
