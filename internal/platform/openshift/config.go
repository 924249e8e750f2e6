package openshift

import (
	"cmp"
	"context"
	"crypto/md5"
	"fmt"
	"regexp"
	"slices"
	"strings"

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

// groupName is what a ConfigMap may be called. It also keeps the name harmless in a file that a shell reads.
var groupName = regexp.MustCompile(`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`)

// nodeGroup is where a bootstrapped node gets its configuration from.
type nodeGroup struct {
	name string
	// nodeName overrides the host name, and is appended to the group's file.
	nodeName string
}

func groupOf(h *facts.Host) (nodeGroup, error) {
	name, err := text(h.Host, "openshift_node_group_name")
	if err != nil {
		return nodeGroup{}, err
	}
	override, err := text(h.Host, "openshift_kubelet_name_override")
	return nodeGroup{name: name, nodeName: cmp.Or(strings.ToLower(override), h.Machine.Answers.Line("name-override"))}, err
}

func (p *Platform) NodeConfig(in *preflight.Input, h *facts.Host) []finding.Finding {
	path, content := currentConfig(h.Machine)
	if _, err := yamlmap.Parse(content, configKind); err != nil {
		f := preflight.Warning("the node could not start again from %s: %v", path, err)
		if in.HasWork(h) {
			f.Severity = finding.Blocker
		}
		return preflight.One(f)
	}
	if in.Operation != preflight.Upgrade || !in.HasWork(h) || in.Target.Before(v310) {
		return preflight.One(preflight.OK("%s is sound", path))
	}
	return preflight.One(judgeGroup(in, h))
}

func judgeGroup(in *preflight.Input, h *facts.Host) finding.Finding {
	group, err := groupOf(h)
	configMap, futureName := in.API.ConfigMaps[groupConfigMap(group.name)], cmp.Or(group.nodeName, strings.ToLower(h.Machine.Hostname))
	switch {
	case err != nil:
		return preflight.Blocker("%v", err)
	case group.name == "":
		return preflight.Blocker("the host has no openshift_node_group_name").
			WithRemedy("From 3.10 a node gets its configuration from its group. Set the variable, for instance to node-config-compute.")
	case configMap == nil:
		return preflight.Blocker("the node group %s has no ConfigMap in %s", group.name, groupNamespace).
			WithRemedy("Create it with openshift-ansible's openshift_node_group.yml, or correct openshift_node_group_name.")
	case futureName != h.Node.Name:
		return preflight.Blocker("from 3.10 the host would register as %s, and not as %s", futureName, h.Node.Name).
			WithRemedy("Set openshift_kubelet_name_override=" + h.Node.Name + " for this host.")
	}
	if _, err := yamlmap.Parse(configMap.Data[configKey], configKind); err != nil {
		return preflight.Blocker("%s in the ConfigMap %s is of no use: %v", configKey, groupConfigMap(group.name), err)
	}
	return preflight.Planned("%s will come from the node group %s", configKey, group.name)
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
