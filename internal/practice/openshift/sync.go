package openshift

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	extensions "k8s.io/api/extensions/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodelift/internal/practice/fleet"
	"nodelift/internal/practice/machine"
	"nodelift/internal/practice/sim"
)

// SyncNamespace holds the sync pods and the node groups' ConfigMaps.
const SyncNamespace = "openshift-node"

const (
	checksumAnnotation = "node.openshift.io/md5sum"

	// The real pod waits 15 s after a failure and 180 s after a success.
	syncRetry        = 200 * time.Millisecond
	syncRetryPerHost = 2 * time.Millisecond
	retriesPerCycle  = 12
)

// runSyncPod keeps node-config.yaml equal to the ConfigMap of the node's group, until the world ends.
// It runs under docker, so it does not care whether the kubelet is up.
func (n *Node) runSyncPod() {
	ctx, retry := n.World.Context(), n.World.Period(syncRetry, syncRetryPerHost)
	remembered := fleet.Checksum(n.Files.Text(nodeConfigFile))
	for wait := time.Duration(0); sim.Sleep(ctx, wait) == nil; {
		if _, err := n.platform.Store.DaemonSets.Get(SyncNamespace, "sync"); err != nil {
			wait = retry
			continue
		}
		wait = retry * retriesPerCycle
		if err := n.sync(ctx, &remembered); err != nil {
			n.syncLog.Addf("%v", err)
			wait = retry
		}
	}
}

func (n *Node) sync(ctx context.Context, remembered *string) error {
	names := machine.Settings(n.Files.Text(n.sysconfig()))["BOOTSTRAP_CONFIG_NAME"]
	if len(names) == 0 || names[0] == "" {
		return errors.New("info: Waiting for BOOTSTRAP_CONFIG_NAME to be set")
	}
	content, err := n.extract(names[0])
	if err != nil {
		n.syncLog.Addf("error: %v", err)
		return errors.New("error: Unable to retrieve latest config for node")
	}
	if override := strings.TrimSpace(n.Files.Text(nameOverrideFile)); override != "" {
		content += "nodeName: " + override + "\n"
	}
	sum := fleet.Checksum(content)
	if sum != *remembered || !n.Files.Exists(nodeConfigFile) {
		if err := n.deliver(ctx, content); err != nil {
			*remembered = ""
			return fmt.Errorf("error: %w", err)
		}
	}
	*remembered = sum
	n.annotate(sum)
	return nil
}

func (n *Node) extract(name string) (string, error) {
	if _, err := n.UserOf(nodeKubeconfig); err != nil {
		return "", err
	}
	if n.SyncBlocked.Load() {
		return "", errors.New("unable to connect to the server: net/http: request canceled while waiting for connection")
	}
	configMap, err := n.platform.Store.ConfigMaps.Get(SyncNamespace, name)
	if err != nil {
		return "", err
	}
	if !n.Files.Exists(nodeConfigFile) && n.StaleConfig.Swap(false) {
		return applyEdits(configMap.Data[configKey], Edit{"kubeletArguments.max-pods", []string{"40"}})
	}
	return configMap.Data[configKey], nil
}

// LeaveAnnotation gives the Node the checksum that an earlier attempt would have left:
// that of the file which is to come, or else of the one that the host has now.
func (n *Node) LeaveAnnotation(group Group, coming bool) {
	content := n.Files.Text(nodeConfigFile)
	if configMap, err := n.platform.Store.ConfigMaps.Get(SyncNamespace, group.Name()); err == nil && coming {
		content = configMap.Data[configKey]
	}
	n.annotate(fleet.Checksum(content))
}

func (n *Node) annotate(sum string) {
	n.platform.Store.Nodes.Edit("", n.Name, func(node *corev1.Node) {
		metav1.SetMetaDataAnnotation(&node.ObjectMeta, checksumAnnotation, sum)
	})
}

// deliver moves the file into place before checking it, as the real pod does.
func (n *Node) deliver(ctx context.Context, content string) error {
	if err := n.World.Pause(ctx, n.SyncDelay); err != nil {
		return err
	}
	if err := n.Replace(nodeConfigFile, content); err != nil {
		return err
	}
	n.syncLog.Addf("info: Configuration changed, restarting kubelet")
	config, err := readNodeConfig(n.Files, nodeConfigFile)
	if err != nil {
		return err
	}
	labels := config.KubeletArguments.Pairs("node-labels", "=")
	n.syncLog.Addf("info: Applying node labels %s", strings.Join(config.KubeletArguments["node-labels"], " "))
	n.platform.Store.Nodes.Edit("", n.Name, func(node *corev1.Node) {
		for name, value := range labels {
			metav1.SetMetaDataLabel(&node.ObjectMeta, name, value)
		}
	})
	running := n.Kubelet()
	if running == nil || !n.kubeletBootstraps.Load() {
		return errors.New("unable to restart Kubelet")
	}
	running.Kill("the sync pod killed the kubelet")
	return nil
}

// DeployDaemonSets creates the sync and network daemon sets, or gives their future pods the release's image.
func (p *Platform) DeployDaemonSets(release Release) {
	for name, namespace := range map[string]string{"sync": SyncNamespace, "sdn": "openshift-sdn", "ovs": "openshift-sdn"} {
		labels := map[string]string{"app": name}
		spec := extensions.DaemonSetSpec{
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: fleet.SystemPod(name, release.image("node"))},
		}
		if _, err := p.Store.DaemonSets.Create(&extensions.DaemonSet{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Spec: spec}); err != nil {
			p.Store.DaemonSets.Edit(namespace, name, func(set *extensions.DaemonSet) { set.Spec = spec })
		}
	}
}
