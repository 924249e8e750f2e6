package kubeadm

import (
	"fmt"
	"strings"
)

// kubeletLag is how many minors a kubelet may be behind an API server.
const kubeletLag = 3

// apiMinors returns, by host, the minor of each API server that has run.
func (p *Platform) apiMinors() map[string]int {
	minors := map[string]int{}
	for _, name := range p.Masters {
		if node := p.Node(name); node != nil && node.apiMinor.Load() != 0 {
			minors[name] = int(node.apiMinor.Load())
		}
	}
	return minors
}

// judgeKubelet compares a kubelet that starts with every API server, as the cluster's name may lead to any.
// Kubespray starts a control plane's kubelet first, which is its own doing.
func (n *Node) judgeKubelet(release Release) {
	if !n.booted.Load() || n.platform.Kubespray && n.isControlPlane() {
		return
	}
	for name, minor := range n.platform.apiMinors() {
		if release.Minor > minor {
			n.World.Violationf(n.Name, "the kubelet %s is newer than the API server 1.%d on %s", release, minor, name)
		}
	}
}

func (n *Node) judgeAPIServer(release Release) {
	for name, minor := range n.platform.apiMinors() {
		if release.Minor > minor+1 {
			n.World.Violationf(n.Name, "the API server %s skips a minor after 1.%d on %s", release, minor, name)
		}
	}
	n.apiMinor.Store(int32(release.Minor))
}

// checkKubeadm is what kubeadm demands of any version that it works with.
func checkKubeadm(kubeadm, cluster Release) error {
	if cluster.Minor < kubeadm.Minor-1 {
		return fmt.Errorf("this version of kubeadm only supports deploying clusters with the control plane version >= 1.%d.0. Current version: %s", kubeadm.Minor-1, cluster)
	}
	return nil
}

// checkTarget is kubeadm's policy for upgrade apply.
func (p *Platform) checkTarget(kubeadm, cluster, target Release) error {
	var fatal, forcible []string
	specified := fmt.Sprintf("Specified version to upgrade to %q is ", target)
	if target.Minor > cluster.Minor+1 {
		fatal = append(fatal, specified+"too high; kubeadm can upgrade only 1 minor version at a time")
	}
	switch {
	case target.Minor > kubeadm.Minor:
		fatal = append(fatal, specified+fmt.Sprintf("at least one minor release higher than the kubeadm minor release (%d > %d). Such an upgrade is not supported", target.Minor, kubeadm.Minor))
	case target.Minor < kubeadm.Minor:
		forcible = append(forcible, fmt.Sprintf("Kubeadm version %s can only be used to upgrade to Kubernetes version 1.%d", kubeadm, kubeadm.Minor))
	case target.Patch > kubeadm.Patch:
		forcible = append(forcible, specified+fmt.Sprintf("higher than the kubeadm version %q. Upgrade kubeadm first using the tool you used to install kubeadm", kubeadm))
	}
	for _, node := range p.Store.Nodes.List() {
		if kubelet, known := FindRelease(node.Status.NodeInfo.KubeletVersion); known && kubelet.Minor < target.Minor-kubeletLag {
			forcible = append(forcible, fmt.Sprintf("There are kubelets in this cluster that are too old that have these versions [%s]", kubelet))
			break
		}
	}
	const invalid = "the version argument is invalid due to these "
	switch {
	case len(fatal) > 0:
		return fmt.Errorf(invalid+"fatal errors:\n\n\t- %s\n\nPlease fix the misalignments highlighted above and try upgrading again", strings.Join(fatal, "\n\t- "))
	case len(forcible) > 0:
		return fmt.Errorf(invalid+"errors:\n\n\t- %s\n\nCan be bypassed if you pass the --force flag", strings.Join(forcible, "\n\t- "))
	}
	return nil
}
