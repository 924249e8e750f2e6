// Package kube makes the few API calls and watches that an upgrade needs, in plain JSON,
// which every server from Kubernetes 1.6 on understands.
package kube

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"

	"nodelift/internal/version"
)

const requestTimeout = 30 * time.Second

// Client talks to one cluster's API.
type Client struct {
	config *rest.Config
	http   *http.Client
	server string
	// Version is the server's, as of Connect.
	Version version.Version
	// clockLead is how far the server's clock was ahead of ours at its latest reply, in nanoseconds.
	clockLead atomic.Int64

	mu sync.Mutex
	// patched is the revision of its latest change to a Node.
	patched uint64
}

// Connect asks the server for its version, which decides the API groups to use.
func Connect(ctx context.Context, config *rest.Config) (*Client, error) {
	c, err := newClient(config)
	if err == nil {
		c.Version, err = c.ServerVersion(ctx)
	}
	return c, err
}

func newClient(config *rest.Config) (*Client, error) {
	config.UserAgent = "nodelift"
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	return &Client{config: config, http: httpClient, server: strings.TrimSuffix(server.String(), "/")}, nil
}

// OnHost returns a client for the API server on one host, at an address there, whatever lies behind the cluster's name.
func (c *Client) OnHost(dial Dialer, address string) (*Client, error) {
	config := rest.CopyConfig(c.config)
	Tunnel(config, []Dialer{func(ctx context.Context, network, _ string) (net.Conn, error) { return dial(ctx, network, address) }})
	return newClient(config)
}

// ServerVersion asks the server for its version now.
func (c *Client) ServerVersion(ctx context.Context) (version.Version, error) {
	var info struct{ GitVersion string }
	if err := c.get(ctx, "/version", &info); err != nil {
		return version.Version{}, err
	}
	return version.Parse(info.GitVersion)
}

// Server returns the API's URL.
func (c *Client) Server() string { return c.server }

// Now returns the time by the server's clock, to about a second.
func (c *Client) Now() time.Time { return time.Now().Add(time.Duration(c.clockLead.Load())) }

// Health returns the server's version now, and an error unless it says that it and the etcd behind it are healthy.
func (c *Client) Health(ctx context.Context) (version.Version, error) {
	running, err := c.ServerVersion(ctx)
	if err == nil {
		err = c.get(ctx, "/healthz", nil)
	}
	return running, err
}

// groupVersion picks v1 of an API group on servers that have it, and v1beta1 before.
func (c *Client) groupVersion(group string, stableFromMinor int) string {
	if c.Version.Before(version.New(1, stableFromMinor)) {
		return group + "/v1beta1"
	}
	return group + "/v1"
}

func (c *Client) get(ctx context.Context, path string, out any) error {
	return c.call(ctx, http.MethodGet, path, nil, out)
}

// call sends in as JSON and decodes the reply into out, which may also be nil or a *[]byte.
func (c *Client) call(ctx context.Context, method, path string, in, out any) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	body, err := c.open(ctx, method, path, in)
	if err != nil {
		return err
	}
	defer body.Close()
	data, err := io.ReadAll(body)
	if err != nil {
		return &UnreachableError{err}
	}
	switch out := out.(type) {
	case nil:
		return nil
	case *[]byte:
		*out = data
		return nil
	default:
		return json.Unmarshal(data, out)
	}
}

func (c *Client) open(ctx context.Context, method, path string, in any) (io.ReadCloser, error) {
	var payload []byte
	if in != nil {
		var err error
		if payload, err = json.Marshal(in); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.server+path, bytes.NewReader(payload))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json, */*")
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	} else if in != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, &UnreachableError{err}
	}
	if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
		c.clockLead.Store(int64(time.Until(date)))
	}
	if response.StatusCode/100 != 2 {
		defer response.Body.Close()
		return nil, readStatus(response)
	}
	return response.Body, nil
}

// Close drops the connections that a client no longer uses. The http.Client's own method stops at client-go's wrappers.
func (c *Client) Close() { utilnet.CloseIdleConnectionsFor(c.http.Transport) }

type list[T any] struct {
	Metadata metav1.ListMeta `json:"metadata"`
	Items    []*T            `json:"items"`
}

func listAll[T any](ctx context.Context, c *Client, path string) ([]*T, error) {
	var listed list[T]
	err := c.get(ctx, path, &listed)
	return listed.Items, err
}
