// Package etcd talks to an etcd member through its JSON gateway, so that hosts need no etcdctl.
package etcd

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"k8s.io/client-go/rest"

	"nodelift/internal/kube"
)

// Member is how to reach one etcd member.
type Member struct {
	URL           string
	CA, Cert, Key string // PEM
	Dial          kube.Dialer
}

// Snapshot streams a consistent snapshot to w, and checks it against the checksum that etcd appends.
func (m Member) Snapshot(ctx context.Context, w io.Writer) error {
	config := &rest.Config{Host: m.URL, TLSClientConfig: rest.TLSClientConfig{
		CAData: []byte(m.CA), CertData: []byte(m.Cert), KeyData: []byte(m.Key), NextProtos: []string{"http/1.1"},
	}}
	kube.Tunnel(config, []kube.Dialer{m.Dial})
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, m.URL+"/v3/maintenance/snapshot", strings.NewReader("{}"))
	if err != nil {
		return err
	}
	request.Close = true
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("etcd answered %s", response.Status)
	}
	return copySnapshot(w, response.Body)
}

func copySnapshot(w io.Writer, gateway io.Reader) error {
	sum := sha256.New()
	var latest []byte // the last message is the checksum of all before it
	for stream := json.NewDecoder(gateway); ; {
		var message struct {
			Result struct{ Blob []byte }
			Error  *struct{ Message string }
		}
		switch err := stream.Decode(&message); {
		case errors.Is(err, io.EOF) && bytes.Equal(latest, sum.Sum(nil)):
			return nil
		case errors.Is(err, io.EOF):
			return errors.New("the snapshot does not match its checksum")
		case err != nil:
			return err
		case message.Error != nil:
			return errors.New("etcd: " + message.Error.Message)
		}
		sum.Write(latest)
		latest = message.Result.Blob
		if _, err := w.Write(latest); err != nil {
			return err
		}
	}
}
