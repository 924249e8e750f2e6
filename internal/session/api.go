package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"k8s.io/client-go/rest"

	"nodelift/internal/facts"
	"nodelift/internal/host"
	"nodelift/internal/kube"
)

// apiAccess is the one client and the one mirror of a run.
type apiAccess struct {
	client *kube.Client
	mirror *kube.Mirror
}

// snapshotAPI connects on first use.
func (s *Session) snapshotAPI(ctx context.Context) (*apiAccess, *facts.API, error) {
	access := s.api
	if access == nil {
		config, err := s.apiConfig(ctx)
		if err != nil {
			return nil, nil, err
		}
		client, err := kube.Connect(ctx, config)
		if err != nil {
			return nil, nil, err
		}
		mirror, err := client.Mirror(s.Desk.Alive, kube.MirrorOptions{CertificateRequests: s.layout.ApprovesCertificates, OnNode: s.nodes.update})
		if err != nil {
			return nil, nil, err
		}
		access = &apiAccess{client, mirror}
	}
	snapshot, err := facts.Snapshot(ctx, access.client, access.mirror, s.layout)
	return access, snapshot, err
}

// apiConfig takes the administrator's kubeconfig from whichever control-plane host has it first. It stays in memory.
func (s *Session) apiConfig(ctx context.Context) (*rest.Config, error) {
	if s.config.API != nil {
		return rest.CopyConfig(s.config.API), nil
	}
	type reply struct {
		from   *member
		config *rest.Config
		err    error
	}
	var masters []*member
	for _, m := range s.hosts {
		if m.Roles().ControlPlane && m.connection != nil {
			masters = append(masters, m)
		}
	}
	replies := make(chan reply, len(masters))
	for _, m := range masters {
		go func() {
			config, err := s.readAdminConfig(ctx, m)
			replies <- reply{m, config, err}
		}()
	}
	var failures error
	for range masters {
		r := <-replies
		if r.err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", r.from.Name, r.err))
			continue
		}
		dialers := []kube.Dialer{r.from.connection.Dial}
		for _, m := range masters {
			if m != r.from {
				dialers = append(dialers, m.connection.Dial)
			}
		}
		kube.Tunnel(r.config, dialers)
		return r.config, nil
	}
	return nil, cmp.Or(failures, errors.New("the inventory has no control-plane host"))
}

func (s *Session) readAdminConfig(ctx context.Context, m *member) (*rest.Config, error) {
	text, err := host.Host{Connection: m.connection}.ReadFile(ctx, s.layout.AdminKubeconfig)
	if err != nil {
		return nil, err
	}
	config, err := kube.ParseHostConfig(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.layout.AdminKubeconfig, err)
	}
	return config, nil
}
