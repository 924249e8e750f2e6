package etcd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"nodelift/internal/host"
	"nodelift/internal/version"
)

// questionTimeout is twice what etcd allows its own requests, so that its reason arrives first.
const questionTimeout = 14 * time.Second

// Files says where a host keeps the client credentials for etcd.
type Files struct {
	// URLs are tried in turn.
	URLs          []string
	CA, Cert, Key string
}

// Read fetches the credentials, which stay in memory. The Member dials through the host, and has no URL yet.
func (f Files) Read(ctx context.Context, h host.Host) (Member, error) {
	pems, err := h.Ask(ctx, host.Probes{"ca": host.Cat(f.CA), "cert": host.Cat(f.Cert), "key": host.Cat(f.Key)})
	if err != nil {
		return Member{}, err
	}
	if !pems["ca"].OK || !pems["cert"].OK || !pems["key"].OK {
		return Member{}, fmt.Errorf("etcd's client credentials cannot be read (%s, %s, %s)", f.CA, f.Cert, f.Key)
	}
	return Member{CA: pems["ca"].Text, Cert: pems["cert"].Text, Key: pems["key"].Text, Dial: h.Dial}, nil
}

// Health is what a cluster's members say of themselves.
type Health struct {
	Members []Status
	// AlarmsErr is why the members' Alarms are not known.
	AlarmsErr error
}

// Status is one member's state.
type Status struct {
	ID        uint64
	Name, URL string
	// Learner is true for a member that has no vote yet.
	Learner bool
	// Err is why it did not answer.
	Err     error
	Version version.Version
	Size    int64
	// Leader is the ID of the member that it follows, or zero if it has none.
	Leader uint64
	Alarms []string
}

// Survey lists the members through the first URL that answers, and then asks each of them on its own.
func Survey(ctx context.Context, h host.Host, files Files) (*Health, error) {
	access, err := files.Read(ctx, h)
	if err != nil {
		return nil, err
	}
	var failures error
	for _, access.URL = range files.URLs {
		members, err := access.members(ctx)
		if err == nil {
			return access.health(ctx, members), nil
		}
		failures = errors.Join(failures, err)
	}
	return nil, cmp.Or(failures, errors.New("no address of etcd is configured"))
}

func (m Member) members(ctx context.Context) ([]Status, error) {
	const membersField, idField, nameField, clientURLsField, learnerField = 2, 1, 2, 4, 5
	reply, err := m.ask(ctx, "Cluster/MemberList")
	var members []Status
	for _, member := range reply.messages(membersField) {
		id := member.number(idField)
		members = append(members, Status{
			ID: id, Name: cmp.Or(string(member.bytes(nameField)), fmt.Sprintf("%x", id)),
			URL: string(member.bytes(clientURLsField)), Learner: member.number(learnerField) != 0,
		})
	}
	return members, err
}

func (m Member) health(ctx context.Context, members []Status) *Health {
	var asked sync.WaitGroup
	for i := range members {
		asked.Go(func() { m.fillStatus(ctx, &members[i]) })
	}
	const alarmsField, memberField, kindField = 2, 1, 2
	reply, err := m.ask(ctx, "Maintenance/Alarm") // the empty request only lists them
	asked.Wait()
	for _, alarm := range reply.messages(alarmsField) {
		kind := alarm.number(kindField)
		for i := range members {
			if members[i].ID == alarm.number(memberField) {
				members[i].Alarms = append(members[i].Alarms, cmp.Or(map[uint64]string{1: "NOSPACE", 2: "CORRUPT"}[kind], fmt.Sprint("number ", kind)))
			}
		}
	}
	return &Health{Members: members, AlarmsErr: err}
}

func (m Member) fillStatus(ctx context.Context, s *Status) {
	const versionField, sizeField, leaderField = 2, 3, 4
	if m.URL = s.URL; s.URL == "" {
		s.Err = errors.New("it was added and has never started")
		return
	}
	reply, err := m.ask(ctx, "Maintenance/Status")
	s.Err, s.Version, s.Size, s.Leader = err, version.Of(string(reply.bytes(versionField))), int64(reply.number(sizeField)), reply.number(leaderField)
}

// ask makes a call that has one reply.
func (m Member) ask(ctx context.Context, method string) (reply message, err error) {
	ctx, cancel := context.WithTimeout(ctx, questionTimeout)
	defer cancel()
	err = m.call(ctx, method, func(received message) error {
		reply = received
		return nil
	})
	return reply, err
}
