package kubeadm

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"nodelift/actions"
	"nodelift/internal/facts"
	"nodelift/internal/finding"
	"nodelift/internal/preflight"
	"nodelift/internal/yamlmap"
)

// perHost lists the settings that kubeadm works out for each host by itself.
var perHost = []string{"apiVersion", "containerRuntimeEndpoint", "resolvConf"}

// differences returns the settings of config that base lacks or has otherwise. Settings left at
// their zero value do not count, as each kubeadm release writes a different set of those.
func differences(config, base yamlmap.Map) yamlmap.Map {
	different := yamlmap.Map{}
	for key, value := range config {
		if set := withoutZeros(value); set != nil && !slices.Contains(perHost, key) && !reflect.DeepEqual(set, withoutZeros(base[key])) {
			different[key] = value
		}
	}
	return different
}

// withoutZeros keeps false and 0 at the top level, where kubeadm writes them only if someone set them.
func withoutZeros(value any) any {
	mapping, nested := value.(map[string]any)
	if !nested {
		if value == "" || value == "0s" {
			return nil
		}
		return value
	}
	kept := map[string]any{}
	for key, inner := range mapping {
		if inner = withoutZeros(inner); inner != nil && inner != 0.0 && inner != "0" {
			kept[key] = inner
		}
	}
	if len(kept) == 0 {
		return nil
	}
	return kept
}

func parseShared(configMap *corev1.ConfigMap) (yamlmap.Map, error) {
	if configMap == nil {
		return nil, errors.New("the ConfigMap " + sharedConfig.String() + " does not exist")
	}
	shared, err := yamlmap.Parse(configMap.Data["kubelet"], configKind)
	if err != nil {
		return nil, fmt.Errorf("the ConfigMap %s: %w", sharedConfig, err)
	}
	return shared, nil
}

func readShared(ctx context.Context, n *actions.Node) (yamlmap.Map, error) {
	configMap, err := n.API.ConfigMap(ctx, sharedConfig)
	if err != nil {
		return nil, err
	}
	return parseShared(configMap)
}

func (Platform) NodeConfig(in *preflight.Input, h *facts.Host) []finding.Finding {
	if faults := judgeConfigFile(in, h); len(faults) > 0 {
		return faults
	}
	if in.Operation != preflight.Upgrade || !in.HasWork(h) || builtByKubespray(h.Machine) {
		return preflight.One(preflight.OK("%s is sound", configFile(h.Machine)))
	}
	findings := judgeOwnSettings(in, h)
	if edited := h.Machine.Answers.Line("edited"); edited != "" {
		findings = append(findings, preflight.Planned("edited files of the packages are kept; a new version of one lands beside it, as .dpkg-dist").WithEvidence(edited))
	}
	if faults := slices.Concat(judgeKubeletSettings(in, h), judgeControlPlane(in, h)); len(faults) > 0 {
		return append(faults, slices.DeleteFunc(findings, func(f finding.Finding) bool { return f.Severity == finding.OK })...)
	}
	return findings
}

func judgeConfigFile(in *preflight.Input, h *facts.Host) []finding.Finding {
	_, err := yamlmap.Parse(configText(h.Machine), configKind)
	if err == nil {
		return nil
	}
	remedy := "Restore it: kubeadm upgrade node phase kubelet-config"
	if builtByKubespray(h.Machine) {
		remedy = "Have Kubespray write it again."
	}
	return preflight.One(preflight.BlockerIf(in.HasWork(h), "the kubelet could not start again from %s: %v", configFile(h.Machine), err).WithRemedy(remedy))
}

func judgeOwnSettings(in *preflight.Input, h *facts.Host) []finding.Finding {
	config, _ := yamlmap.Parse(configText(h.Machine), configKind) // judgeConfigFile has passed it
	shared, err := parseShared(in.API.ConfigMaps[sharedConfig])
	if err != nil {
		return preflight.One(preflight.Blocker("kubeadm cannot write %s: %v", configPath, err))
	}
	if own := differences(config, shared); len(own) > 0 {
		return preflight.One(preflight.Planned("%s has settings of its own, which are put back after kubeadm rewrites it", configPath).
			WithEvidence(own.String()).WithRemedy("To take the cluster's values instead, remove these from the file first."))
	}
	return preflight.One(preflight.OK("%s matches the cluster's ConfigMap", configPath))
}

func (Platform) Config(n *actions.Node) actions.Config {
	return actions.Config{Path: configFile(n.Facts.Machine), Why: "The kubelet cannot start without it.", Verify: yamlmap.VerifyKind(configKind)}
}

// upgradedConfig is the file as kubeadm must have left it: the cluster's settings, under the host's own.
func upgradedConfig(n *actions.Node) actions.Config {
	return actions.Config{
		Path: configPath,
		Why:  "The new kubelet must start from the cluster's settings, and from this host's own.",
		Verify: func(ctx context.Context, content string) (string, error) {
			config, err := yamlmap.Parse(content, configKind)
			if err != nil {
				return err.Error(), nil
			}
			expected, err := readShared(ctx, n)
			if err != nil {
				return "", err
			}
			intent, err := n.Intent(ctx)
			if err != nil {
				return "", err
			}
			maps.Copy(expected, intent.KubeletSettings)
			if wrong := slices.Sorted(maps.Keys(differences(expected, config))); len(wrong) > 0 {
				return "it has the wrong " + strings.Join(wrong, ", "), nil
			}
			return "", nil
		},
	}
}
