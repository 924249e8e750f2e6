package etcd

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/http"

	"k8s.io/client-go/rest"

	"nodelift/internal/kube"
)

const (
	// frameHeader is a flag byte and the message's length.
	frameHeader = 5
	maxMessage  = 16 << 20
)

// Member is how to reach one etcd member.
type Member struct {
	URL           string
	CA, Cert, Key string // PEM
	Dial          kube.Dialer
}

// call sends an empty request, and passes each reply to handle.
func (m Member) call(ctx context.Context, method string, handle func(message) error) error {
	tlsConfig, err := rest.TLSConfigFor(&rest.Config{TLSClientConfig: rest.TLSClientConfig{CAData: []byte(m.CA), CertData: []byte(m.Cert), KeyData: []byte(m.Key)}})
	if err != nil {
		return err
	}
	transport := &http.Transport{DialContext: m.Dial, TLSClientConfig: tlsConfig, Protocols: new(http.Protocols)}
	transport.Protocols.SetHTTP2(true)
	defer transport.CloseIdleConnections()

	request, err := http.NewRequestWithContext(ctx, http.MethodPost, m.URL+"/etcdserverpb."+method, bytes.NewReader(make([]byte, frameHeader)))
	if err != nil {
		return err
	}
	request.Header = http.Header{"Content-Type": {"application/grpc"}, "Te": {"trailers"}}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return fmt.Errorf("etcd at %s: %w", m.URL, err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("etcd at %s answered %s", m.URL, response.Status)
	}
	if err := readFrames(response.Body, handle); err != nil {
		return fmt.Errorf("etcd at %s: %w", m.URL, err)
	}
	// A call that fails at once has its status among the headers.
	field := func(name string) string { return cmp.Or(response.Trailer.Get(name), response.Header.Get(name)) }
	if field("Grpc-Status") != "0" {
		return fmt.Errorf("etcd at %s: %s", m.URL, cmp.Or(field("Grpc-Message"), "the call did not succeed"))
	}
	return nil
}

func readFrames(stream io.Reader, handle func(message) error) error {
	for header := make([]byte, frameHeader); ; {
		if _, err := io.ReadFull(stream, header); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		size := binary.BigEndian.Uint32(header[1:])
		if size > maxMessage {
			return fmt.Errorf("a message of %d bytes is too large", size)
		}
		reply := make(message, size)
		if _, err := io.ReadFull(stream, reply); err != nil {
			return err
		}
		if err := handle(reply); err != nil {
			return err
		}
	}
}
