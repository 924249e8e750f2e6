package etcd

import (
	"net/url"
	"slices"
)

// Quorum is how a cluster's voting members stand.
type Quorum struct {
	Voters int
	// Absent names those that do not answer, or have no leader.
	Absent []string
}

// Quorum counts the votes.
func (h *Health) Quorum() (q Quorum) {
	for _, m := range h.Members {
		if m.Learner {
			continue
		}
		if q.Voters++; m.Err != nil || m.Leader == 0 {
			q.Absent = append(q.Absent, m.Name)
		}
	}
	return q
}

// MemberOn returns the name of the member that runs on the host with these names and addresses, or "".
// kubeadm names a member after its Node, but Kubespray numbers them, so the URL counts too.
func (h *Health) MemberOn(host ...string) string {
	for _, m := range h.Members {
		if at, err := url.Parse(m.URL); slices.Contains(host, m.Name) || (err == nil && at.Hostname() != "" && slices.Contains(host, at.Hostname())) {
			return m.Name
		}
	}
	return ""
}

// Sound is the number of voters that are there.
func (q Quorum) Sound() int { return q.Voters - len(q.Absent) }

// Lost reports whether too few are there to commit a write.
func (q Quorum) Lost() bool { return q.Sound() <= q.Voters/2 }

// Fragile reports whether, with a member absent already, one more would lose the quorum.
func (q Quorum) Fragile() bool { return len(q.Absent) > 0 && q.Sound()-1 <= q.Voters/2 }
