package actions

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"nodelift/internal/event"
	"nodelift/internal/kube"
	"nodelift/internal/plan"
	"nodelift/internal/wait"
)

// Config is the file that the node's service will load at its next start.
type Config struct {
	Path string
	// Why says where the file comes from.
	Why string
	// Verify returns what is wrong with the file's content, or "".
	Verify func(ctx context.Context, content string) (wrong string, err error)
	// NeedsService is true when the file can only arrive while the service, started earlier in this job, runs.
	NeedsService bool
	// Explain, if set, adds evidence when the wait fails.
	Explain func(ctx context.Context) string
}

// ConfigWait holds the restart until the file that the service will load is there and is the right one.
func (n *Node) ConfigWait(config Config) plan.Step {
	what := "Wait for the right " + config.Path
	if config.NeedsService && n.Layout.ApprovesCertificates {
		what += ", approving this node's certificate requests meanwhile"
	}
	return plan.Step{
		Step: event.Step{ID: "config-wait", What: what, Why: config.Why},
		Do: func(ctx context.Context, report wait.Reporter) error {
			kubelet := n.watchKubelet(report)
			err := n.await(ctx, report, wait.Condition{
				For:     "the right " + config.Path,
				Timeout: n.ConfigTimeout,
				Probe:   func(ctx context.Context) (string, error) { return n.configMissing(ctx, config, kubelet) },
			}, kube.NodeNamed(n.Name()), kube.CertificateRequests)
			if _, timedOut := errors.AsType[*wait.TimeoutError](err); timedOut && config.NeedsService {
				err = kubelet.Explain(ctx, err)
				if config.Explain != nil {
					err = fmt.Errorf("%w\n%s", err, config.Explain(ctx))
				}
			}
			return err
		},
	}
}

func (n *Node) configMissing(ctx context.Context, config Config, kubelet kubeletWatch) (string, error) {
	if config.NeedsService {
		if _, _, err := kubelet.observe(ctx); err != nil {
			return "", err
		}
	}
	content, err := n.Host.ReadFile(ctx, config.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return "the file does not exist", nil
	}
	if err != nil {
		return "", err
	}
	return config.Verify(ctx, content)
}
