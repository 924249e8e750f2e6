// Package etcd is a member of the practice cluster's etcd, as far as a health check and a backup need it.
package etcd

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"net/http"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"nodelift/internal/practice/pki"
	"nodelift/internal/practice/sim"
)

// Port is where every member listens for clients.
const Port = 2379

const (
	// A real database is whole pages, which is how a restore tells that a checksum follows.
	pageSize = 4096
	blobSize = 32 << 10
)

// Member is one member, and its view of the rest.
type Member struct {
	Authority *pki.Authority
	Identity  pki.Identity
	Version   string
	Members   []string
	// Leader returns "" without a quorum.
	Leader func() string
	// Full reports whether the database has reached its quota.
	Full func() bool
	Dump func() []byte
}

// Serve answers gRPC calls from the authority's clients until ctx ends, and returns the address.
func (m Member) Serve(ctx context.Context, world *sim.World) (string, error) {
	calls := map[string]func() []message{
		"/etcdserverpb.Maintenance/Snapshot": m.snapshot,
		"/etcdserverpb.Maintenance/Status":   m.status,
		"/etcdserverpb.Maintenance/Alarm":    m.alarms,
		"/etcdserverpb.Cluster/MemberList":   m.list,
	}
	config := m.Authority.ServerTLS(m.Identity)
	config.ClientAuth = tls.RequireAndVerifyClientCert
	return world.ServeHTTPS(ctx, config, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/grpc")
		call := calls[r.URL.Path]
		if call == nil || r.ProtoMajor != 2 || r.Method != http.MethodPost || r.Header.Get("Content-Type") != "application/grpc" {
			world.Violationf(m.Identity.Name, "etcd refused %s %s %s", r.Proto, r.Method, r.URL.Path)
			const unimplemented = "12"
			w.Header().Set("Grpc-Status", unimplemented)
			return
		}
		for _, reply := range call() {
			if _, err := w.Write(append(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(reply))), reply...)); err != nil {
				return
			}
		}
		w.Header().Set(http.TrailerPrefix+"Grpc-Status", "0")
	}))
}

func (m Member) database() []byte {
	data := m.Dump()
	return append(data, make([]byte, pageSize-len(data)%pageSize)...)
}

func (m Member) snapshot() (replies []message) {
	database := m.database()
	sum := sha256.Sum256(database)
	for _, blob := range append(slices.Collect(slices.Chunk(database, blobSize)), sum[:]) {
		replies = append(replies, message{}.text(3, string(blob)))
	}
	return replies
}

func (m Member) header() message {
	return message{}.text(1, string(message{}.number(2, id(m.Identity.Name))))
}

func (m Member) status() []message {
	reply := m.header().text(2, m.Version).number(3, uint64(len(m.database())))
	if leader := m.Leader(); leader != "" {
		reply = reply.number(4, id(leader))
	}
	return []message{reply}
}

func (m Member) alarms() []message {
	const noSpace = 1
	if !m.Full() {
		return []message{m.header()}
	}
	return []message{m.header().text(2, string(message{}.number(1, id(m.Members[0])).number(2, noSpace)))}
}

func (m Member) list() []message {
	reply := m.header()
	for _, name := range m.Members {
		url := func(port int) string { return fmt.Sprintf("https://%s:%d", name, port) }
		reply = reply.text(2, string(message{}.number(1, id(name)).text(2, name).text(3, url(Port+1)).text(4, url(Port))))
	}
	return []message{reply}
}

func id(name string) uint64 {
	hash := fnv.New64()
	hash.Write([]byte(name))
	return hash.Sum64()
}

// message is a protocol buffer. The fields' numbers are those of etcd's rpc.proto.
type message []byte

func (m message) number(field protowire.Number, value uint64) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), value)
}

func (m message) text(field protowire.Number, value string) message {
	return protowire.AppendString(protowire.AppendTag(m, field, protowire.BytesType), value)
}
