package etcd

import (
	"google.golang.org/protobuf/encoding/protowire"
)

// message is a protocol buffer.
type message []byte

// values returns each occurrence of a field, still encoded.
func (m message) values(field protowire.Number) (values [][]byte) {
	for len(m) > 0 {
		number, _, size := protowire.ConsumeField(m)
		if size < 0 {
			break
		}
		if _, _, tag := protowire.ConsumeTag(m); number == field {
			values = append(values, m[tag:size])
		}
		m = m[size:]
	}
	return values
}

func (m message) bytes(field protowire.Number) (content []byte) {
	for _, value := range m.values(field) {
		content, _ = protowire.ConsumeBytes(value)
	}
	return content
}

func (m message) number(field protowire.Number) (n uint64) {
	for _, value := range m.values(field) {
		n, _ = protowire.ConsumeVarint(value)
	}
	return n
}

func (m message) messages(field protowire.Number) (inner []message) {
	for _, value := range m.values(field) {
		content, _ := protowire.ConsumeBytes(value)
		inner = append(inner, content)
	}
	return inner
}
