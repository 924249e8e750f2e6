package preflight

import (
	"fmt"
	"slices"
	"strings"

	"nodelift/internal/etcd"
	"nodelift/internal/facts"
	"nodelift/internal/finding"
	"nodelift/internal/words"
)

const noControlPlane = "no control-plane host can be read"

// changesControlPlane reports whether the run has work on a host with an API server or an etcd member.
func (in *Input) changesControlPlane() bool {
	return slices.ContainsFunc(in.Hosts, func(h *facts.Host) bool { return (h.Roles.ControlPlane || h.Roles.Etcd) && in.HasWork(h) })
}

// resumesControlPlane reports whether an earlier run stopped there. What it left down must not block its repair.
func (in *Input) resumesControlPlane() bool {
	return slices.ContainsFunc(in.ControlPlane(), func(h *facts.Host) bool {
		_, _, unfinished := h.Unfinished()
		return unfinished
	})
}

func checkAPIServers(in *Input) []finding.Finding {
	if in.APIErr != nil {
		return One(Unchecked(noAPI))
	}
	masters := in.ControlPlane()
	if len(masters) == 0 {
		return One(CouldNotLook("the inventory has no control-plane host"))
	}
	var findings []finding.Finding
	var states []string
	for _, h := range masters {
		switch {
		case h.Server == nil:
			findings = append(findings, CouldNotLook(h.Name+" cannot be read"))
		case h.Server.Err != nil:
			findings = append(findings, BlockerIf(in.changesControlPlane() && !in.resumesControlPlane(), "the API server on %s is not healthy", h.Name).
				WithEvidence(h.Server.Err.Error()).WithRemedy("Bring it back before any control-plane host is restarted."))
		default:
			states = append(states, fmt.Sprintf("%s: %s", h.Name, in.Layout.Release(h.Server.Version)))
		}
	}
	return orElse(findings, OK("every API server is healthy").WithEvidence(strings.Join(states, "\n")))
}

func checkEtcd(in *Input) []finding.Finding {
	stopsMember := in.changesControlPlane() && !in.resumesControlPlane()
	switch {
	case in.EtcdErr != nil:
		return One(BlockerIf(stopsMember, "%setcd cannot be asked from any control-plane host", NotChecked).WithEvidence(in.EtcdErr.Error()).
			WithRemedy("nodelift reaches etcd through SSH forwarding, with the control plane's own client certificate. With --ignore-check etcd, no step checks its quorum."))
	case in.Etcd == nil:
		return One(CouldNotLook(noControlPlane))
	}
	var findings []finding.Finding
	var states []string
	for _, m := range in.Etcd.Members {
		states = append(states, describeMember(m))
		if len(m.Alarms) > 0 {
			findings = append(findings, Blocker("etcd refuses writes: %s has the alarm %s", m.Name, strings.Join(m.Alarms, ", ")).
				WithRemedy("For NOSPACE: etcdctl compact, defrag, then alarm disarm. Replace a member that is CORRUPT."))
		}
		if floor := in.Rules.Limits(in).Etcd; in.Operation == Upgrade && stopsMember && floor.Minor().Covers(m.Version) && m.Version.Before(floor) {
			findings = append(findings, Warning("etcd on %s is %s, and should be at %s before it goes to its next minor", m.Name, m.Version, floor).
				WithRemedy("Upgrade to the newest patch of the present release first."))
		}
	}
	const mend = "Bring it back, or remove it: etcdctl member remove ID"
	quorum := in.Etcd.Quorum()
	voters, absent := quorum.Voters, quorum.Absent
	switch {
	case quorum.Lost():
		findings = append(findings, BlockerIf(stopsMember, "only %d of etcd's %s answer and have a leader", quorum.Sound(), words.Count(voters, "member")).WithRemedy(mend))
	case quorum.Fragile():
		findings = append(findings, BlockerIf(stopsMember, "etcd lacks %s, so a restart of one more member would lose its quorum", strings.Join(absent, ", ")).WithRemedy(mend))
	case len(absent) > 0:
		findings = append(findings, Warning("etcd lacks %s", strings.Join(absent, ", ")).WithRemedy(mend))
	case in.Etcd.AlarmsErr != nil:
		findings = append(findings, CouldNotLook("etcd's alarms cannot be read: "+in.Etcd.AlarmsErr.Error()))
	}
	findings = orElse(findings, OK("etcd has %s, a leader and no alarm", words.Count(voters, "healthy member")))
	for i := range findings {
		findings[i].Evidence = strings.Join(states, "\n")
	}
	return findings
}

func describeMember(m etcd.Status) string {
	state := fmt.Sprintf("%s, %s", m.Version, words.Bytes(m.Size))
	switch {
	case m.Err != nil:
		state = m.Err.Error()
	case m.Leader == 0:
		state += ", has no leader"
	case m.Leader == m.ID:
		state += ", the leader"
	case m.Learner:
		state += ", a learner"
	}
	return fmt.Sprintf("%s (%x): %s", m.Name, m.ID, state)
}
