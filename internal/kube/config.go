package kube

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"sync/atomic"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Dialer opens a TCP connection from a host.
type Dialer func(ctx context.Context, network, address string) (net.Conn, error)

// LoadConfig reads the operator's own kubeconfig.
func LoadConfig(path string) (*rest.Config, error) {
	loaded, err := (&clientcmd.ClientConfigLoadingRules{ExplicitPath: path}).Load()
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.NewDefaultClientConfig(*loaded, nil).ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return config, nil
}

// ParseHostConfig reads a kubeconfig that came from a host. Only what is embedded in it counts:
// a host must not be able to make this machine run a credential plugin or send one of its files.
func ParseHostConfig(kubeconfig string) (*rest.Config, error) {
	loaded, err := clientcmd.Load([]byte(kubeconfig))
	if err != nil {
		return nil, errors.New("it is not a kubeconfig") // the parser's message could quote a key
	}
	current := loaded.Contexts[loaded.CurrentContext]
	if current == nil {
		return nil, errors.New("it has no current context")
	}
	cluster, user := loaded.Clusters[current.Cluster], loaded.AuthInfos[current.AuthInfo]
	if !selfContained(cluster, user) {
		return nil, errors.New("its certificate authority and credentials are not embedded in it")
	}
	return &rest.Config{
		Host:        cluster.Server,
		BearerToken: user.Token,
		TLSClientConfig: rest.TLSClientConfig{
			ServerName: cluster.TLSServerName,
			CAData:     cluster.CertificateAuthorityData,
			CertData:   user.ClientCertificateData,
			KeyData:    user.ClientKeyData,
		},
	}, nil
}

func selfContained(cluster *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) bool {
	return cluster != nil && user != nil && len(cluster.CertificateAuthorityData) > 0 &&
		(len(user.ClientKeyData) > 0 || user.Token != "")
}

// Tunnel makes config connect through the first of the hosts that works, and stay with it while it does.
func Tunnel(config *rest.Config, hosts []Dialer) {
	var preferred atomic.Int64
	config.Proxy = func(*http.Request) (*url.URL, error) { return nil, nil }
	config.Dial = func(ctx context.Context, network, address string) (conn net.Conn, err error) {
		first := int(preferred.Load())
		for i := range hosts {
			next := (first + i) % len(hosts)
			if conn, err = hosts[next](ctx, network, address); err == nil {
				preferred.Store(int64(next))
				break
			}
		}
		return conn, err
	}
}
