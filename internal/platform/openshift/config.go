package openshift

import (
	"context"
	"crypto/md5"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"nodelift/actions"
	"nodelift/internal/facts"
	"nodelift/internal/finding"
	"nodelift/internal/kube"
	"nodelift/internal/preflight"
	"nodelift/internal/yamlmap"
)

const (
	configKey = "node-config.yaml"
	// syncedAnnotation is where the sync pod writes the MD5 of the file that it has put in place.
	syncedAnnotation = "node.openshift.io/md5sum"
)

func (p *Platform) NodeConfig(in *preflight.Input, h *facts.Host) []finding.Finding {
	path, content := currentConfig(h.Machine)
	if h.Machine.Kubelet.Config == nil {
		_, err := yamlmap.Parse(content, configKind)
		return preflight.One(preflight.BlockerIf(in.HasWork(h), "the node could not start again from %s: %v", path, err))
	}
	if in.Operation != preflight.Upgrade || !in.HasWork(h) || !bootstraps(in.Target) {
		return preflight.One(preflight.OK("%s is sound", path))
	}
	return preflight.One(judgeGroup(in, h))
}

func (p *Platform) Config(*actions.Node) actions.Config {
	return actions.Config{Path: configPath, Why: "The node cannot start without it.", Verify: yamlmap.VerifyKind(configKind)}
}

// syncedConfig is the file that the node's sync pod brings. That it exists is not enough: it may be left
// from before, and so may the annotation, so both have to match the ConfigMap as it is now.
func syncedConfig(n *actions.Node, group nodeGroup) actions.Config {
	return actions.Config{
		Path:         configPath,
		Why:          "The sync pod brings it only after the node has started, and may take minutes. Until then the node runs on its bootstrap configuration.",
		NeedsService: true,
		Verify: func(ctx context.Context, content string) (string, error) {
			key := groupConfigMap(group.name)
			configMap, err := n.API.ConfigMap(ctx, key)
			if err != nil || configMap == nil {
				return "the ConfigMap " + key.String() + " does not exist", err
			}
			node, err := n.Mirror.Node(n.Name())
			if err != nil {
				return "", err
			}
			return group.mismatch(content, configMap, node), nil
		},
		Explain: func(ctx context.Context) string { return syncPodLog(ctx, n) },
	}
}

func (g nodeGroup) mismatch(content string, configMap *corev1.ConfigMap, node *corev1.Node) string {
	expected := configMap.Data[configKey]
	if g.nodeName != "" {
		expected += "nodeName: " + g.nodeName + "\n"
	}
	if _, err := yamlmap.Parse(content, configKind); err != nil {
		return err.Error()
	}
	if content != expected {
		return "it is not the one in the ConfigMap " + kube.Ref(configMap)
	}
	if node.Annotations[syncedAnnotation] != fmt.Sprintf("%x", md5.Sum([]byte(content))) {
		return "the sync pod has not confirmed it on the Node yet"
	}
	return ""
}

func syncPodLog(ctx context.Context, n *actions.Node) string {
	pods, _ := n.Mirror.Pods(kube.PodsOnNode(n.Name()))
	i := slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return pod.Namespace == groupNamespace && pod.Labels["app"] == "sync" })
	if i < 0 {
		return "The node has no sync pod in " + groupNamespace + "."
	}
	log, err := n.API.PodLog(ctx, pods[i], 8)
	if err != nil {
		return fmt.Sprintf("The log of the sync pod %s cannot be read: %v", kube.Ref(pods[i]), err)
	}
	return fmt.Sprintf("The last lines of the sync pod %s:\n%s", kube.Ref(pods[i]), log)
}
