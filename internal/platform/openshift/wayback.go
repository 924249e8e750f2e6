package openshift

import (
	"errors"

	"nodelift/actions"
	"nodelift/internal/facts"
	"nodelift/internal/platform"
	"nodelift/internal/version"
)

func (p *Platform) WayBack(n *actions.Node) string {
	if !n.Facts.Roles.ControlPlane {
		return n.Backups() + " To go back, undo the install with yum history undo, put the files back, and restart " + p.unit() + "."
	}
	return n.Backups() + " To go back: stop the API, the controllers and etcd everywhere, undo the installs with yum history undo, " +
		"run ETCDCTL_API=3 etcdctl snapshot restore SNAPSHOT on each etcd member with its own name and peer URL, and start them again."
}

// RollbackTarget is never met: an OpenShift hop removes packages and credentials, which no downgrade brings back.
func (*Platform) RollbackTarget(*facts.Host) (version.Version, error) {
	return version.Version{}, errors.New("nodelift rolls back kubeadm workers only; an OpenShift host's earlier files are under /var/lib/nodelift/backups")
}

func (*Platform) Rollback(*actions.Node) platform.Work { return platform.Work{} }
