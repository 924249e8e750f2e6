package session

import (
	"errors"
	"fmt"
	"strconv"

	"nodelift/internal/finding"
	"nodelift/internal/preflight"
	"nodelift/internal/words"
)

// followsFrom reports whether this is the very hop that a finished plan named as the next, which its consent covers.
func (r *review) followsFrom(finished *review) bool {
	return finished != nil && !r.blocked() && r.in.Target == finished.in.Later[0]
}

// afterHop turns a blocker into a failure once the run has changed the cluster, as "blocked" promises that nothing has changed.
func afterHop(finished, r *review, err error) error {
	if finished == nil || !errors.Is(err, errBlocked) {
		return err
	}
	return fmt.Errorf("the cluster has reached %s, and preflight for %s found %s", finished.in.Target, r.in.Target, words.Count(finding.Count(r.findings, finding.Blocker), "blocker"))
}

// backupName keeps apart the backups and etcd snapshots of each hop, and of each fix from the UI, which a rollback must not undo.
func (s *Session) backupName(in *preflight.Input) string {
	name := s.id
	if s.finishedHop != nil {
		name += "-to-" + strconv.Itoa(in.Target.MinorNumber())
	}
	if s.resume != nil {
		name += "-fix" + strconv.Itoa(len(s.fixed)+1)
	}
	return name
}
