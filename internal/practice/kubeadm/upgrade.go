package kubeadm

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"time"

	corev1 "k8s.io/api/core/v1"

	"nodelift/internal/practice/api"
	"nodelift/internal/practice/shell"
	"nodelift/internal/practice/sim"
)

const (
	backupDir = configDir + "tmp/"
	// componentTimeout stands for kubeadm's five minutes. It is not divided by the speed, so that a busy machine does not trip it.
	componentTimeout = 30 * time.Second
	componentPoll    = 5 * time.Millisecond
)

// begin returns the cluster's configuration, and the release that it names.
func (c *command) begin() (config clusterConfiguration, release Release, err error) {
	if err = c.needRoot(); err != nil {
		return config, release, err
	}
	c.process.Linef(`[upgrade] Reading configuration from the "kubeadm-config" ConfigMap in namespace "kube-system"...`)
	if config, err = c.platform.readCluster(); err != nil {
		return config, release, err
	}
	release, known := FindRelease(config.KubernetesVersion)
	if !known {
		return config, release, shell.Refusef("a cluster at %q", config.KubernetesVersion)
	}
	return config, release, nil
}

func (c *command) apply() error {
	config, current, err := c.begin()
	if err != nil {
		return err
	}
	target, known := FindRelease(c.options.Operands[0])
	switch {
	case !known || !c.options.Has("y"):
		return shell.Refusef("a version that it lacks, or a question")
	case !c.isControlPlane():
		return fmt.Errorf("couldn't create a Kubernetes client from file %q", adminKubeconfig)
	case target.Minor > current.Minor+1:
		c.World.Violationf(c.Name, "kubeadm was asked to skip a minor, from %s to %s", current, target)
	}
	if err := checkKubeadm(c.own, current); err != nil {
		return err
	}
	if err := c.checkControlPlanes(); err != nil {
		return err
	}
	if err := c.platform.checkTarget(c.own, current, target); err != nil {
		return err
	}
	c.World.Changef(c.Name, "%s", c.process.CommandLine())
	if err := c.upgradeControlPlane(config, target); err != nil {
		return err
	}
	config.KubernetesVersion = target.String()
	c.platform.write(clusterEntry, encode(config))
	if err := c.finish(config, target); err != nil {
		return err
	}
	c.process.Linef("\n[upgrade] SUCCESS! A control plane node of your cluster was upgraded to %q.", target)
	return nil
}

func (c *command) checkControlPlanes() error {
	var notReady []string
	for _, name := range c.platform.Masters {
		node, err := c.platform.Store.Nodes.Get("", name)
		if err == nil && api.ReadyCondition(node).Status != corev1.ConditionTrue {
			notReady = append(notReady, name)
		}
	}
	if len(notReady) > 0 {
		return fmt.Errorf("[ERROR ControlPlaneNodesReady]: there are NotReady control-planes in the cluster: %v", notReady)
	}
	return nil
}

// upgradeNode takes its version from the cluster: before upgrade apply has run, it upgrades nothing.
func (c *command) upgradeNode() error {
	config, release, err := c.begin()
	if err == nil {
		err = checkKubeadm(c.own, release)
	}
	if err != nil {
		return err
	}
	c.World.Changef(c.Name, "%s", c.process.CommandLine())
	if !c.isControlPlane() {
		c.process.Linef("[upgrade/control-plane] Skipping phase. Not a control plane node.")
		return c.writeKubeletConfig()
	}
	if err := c.upgradeControlPlane(config, release); err != nil {
		return err
	}
	return c.finish(config, release)
}

func (c *command) upgradeKubeletConfig() error {
	if _, _, err := c.begin(); err != nil {
		return err
	}
	c.World.Changef(c.Name, "%s", c.process.CommandLine())
	return c.writeKubeletConfig()
}

func (c *command) finish(config clusterConfiguration, release Release) error {
	if err := c.writeKubeletConfig(); err != nil {
		return err
	}
	last, err := c.platform.upgradeProxy(config, release)
	if last {
		c.process.Linef("[addons] Applied essential addon: kube-proxy")
	} else {
		c.process.Linef("[upgrade/addon] Skipping upgrade of addons because control plane instances have not been upgraded")
	}
	return err
}

var sandboxFlag = regexp.MustCompile(` ?--pod-infra-container-image=[^\s"]*`)

func (c *command) writeKubeletConfig() error {
	config, err := c.platform.read(kubeletEntry)
	if err == nil {
		config, err = c.patch("kubeletconfiguration", config)
	}
	if err != nil {
		return err
	}
	files := map[string]string{kubeletConfigFile: config, backupDir + "kubeadm-kubelet-config/config.yaml": c.Files.Text(kubeletConfigFile)}
	if c.own.Minor >= sandboxFlagGone {
		files[kubeletFlagsFile] = sandboxFlag.ReplaceAllString(c.Files.Text(kubeletFlagsFile), "")
	}
	c.process.Linef("[kubelet-start] Writing kubelet configuration to file %q", kubeletConfigFile)
	return c.Put(files, 0o644)
}

// upgradeControlPlane replaces the static pods one by one. If one does not come back, it puts back all that it replaced.
func (c *command) upgradeControlPlane(config clusterConfiguration, release Release) error {
	if err := c.pull("upgrade/preflight", release.images(config.ImageRepository, config.Etcd.External == nil)); err != nil {
		return err
	}
	manifests := map[string]string{}
	for _, name := range c.platform.components() {
		manifest, err := c.patch(name, encode(c.manifest(config, release, name)))
		if err != nil {
			return err
		}
		manifests[name] = manifest
	}
	if c.platform.EtcdLeader() == "" {
		return errors.New("etcd cluster is not healthy: context deadline exceeded")
	}
	if c.options.Get("certificate-renewal", "true") != "false" {
		if err := c.issueCertificates(); err != nil {
			return err
		}
	}
	backups, replaced := backupDir+"kubeadm-backup-manifests-"+time.Now().UTC().Format("2006-01-02-15-04-05"), map[string]string{}
	for _, name := range c.platform.components() {
		file := manifestOf(name)
		if c.Files.Text(file) == manifests[name] || name == etcd && c.options.Get("etcd-upgrade", "true") == "false" {
			continue
		}
		replaced[file] = c.Files.Text(file)
		if err := errors.Join(c.Files.Put(path.Join(backups, path.Base(file)), replaced[file], 0o600), c.Files.Put(file, manifests[name], 0o600)); err != nil {
			return err
		}
		c.process.Linef("[upgrade/staticpods] Waiting for the kubelet to restart the component %q", name)
		if err := c.awaitComponent(name); err != nil {
			return errors.Join(err, c.Put(replaced, 0o600))
		}
		c.process.Linef("[upgrade/staticpods] Component %q upgraded successfully!", name)
	}
	return nil
}

func (c *command) awaitComponent(name string) error {
	if sim.Await(c.process.Context, componentPoll, componentTimeout, func() bool { return c.runs(name) }) != nil {
		return fmt.Errorf("couldn't upgrade control plane. kubeadm has tried to recover everything into the earlier state. Errors faced: static Pod %s did not become ready", name)
	}
	return nil
}
