package kubeadm

import (
	"context"
	"fmt"
	"maps"

	"nodelift/actions"
	"nodelift/internal/host"
	"nodelift/internal/yamlmap"
)

func readOwnSettings(ctx context.Context, n *actions.Node) (yamlmap.Map, error) {
	content, err := n.Host.ReadFile(ctx, configPath)
	if err != nil {
		return nil, err
	}
	config, err := yamlmap.Parse(content, configKind)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", configPath, err)
	}
	shared, err := readShared(ctx, n)
	return differences(config, shared), err
}

// rememberOwnSettings records the host's own settings, before kubeadm overwrites them.
func rememberOwnSettings(ctx context.Context, n *actions.Node) error {
	intent, err := n.Intent(ctx)
	if err != nil || intent.KubeletSettings != nil {
		return err
	}
	own, err := readOwnSettings(ctx, n)
	if err != nil {
		return err
	}
	return n.Record(ctx, func(intent *host.Intent) { intent.KubeletSettings = own })
}

// yieldToPatches makes what the patches set the host's own settings, above any earlier value.
func yieldToPatches(ctx context.Context, n *actions.Node) error {
	patched, err := readOwnSettings(ctx, n)
	if err != nil {
		return err
	}
	return n.Record(ctx, func(intent *host.Intent) {
		intent.KubeletSettings = maps.Clone(intent.KubeletSettings)
		maps.Copy(intent.KubeletSettings, patched)
	})
}

func restoreOwnSettings(ctx context.Context, n *actions.Node) error {
	intent, err := n.Intent(ctx)
	if err != nil || len(intent.KubeletSettings) == 0 {
		return err
	}
	return n.Edit(ctx, host.Edit{Path: configPath, Change: func(old string) (string, error) {
		config, err := yamlmap.Parse(old, configKind)
		if err != nil {
			return "", err
		}
		maps.Copy(config, intent.KubeletSettings)
		return config.String(), nil
	}})
}
