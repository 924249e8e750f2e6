package openshift

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"nodelift/internal/practice/api"
	"nodelift/internal/practice/fleet"
	"nodelift/internal/practice/shell"
)

const manifestDir = nodeDir + "pods"

// EtcdManifest defines a master's member of etcd, from 3.10.
const EtcdManifest = manifestDir + "/etcd.yaml"

// manifests names each component's file.
var manifests = map[string]string{"api": "apiserver.yaml", "controllers": "controller.yaml", "etcd": "etcd.yaml"}

// runContainer has no probe to wait for.
func (n *Node) runContainer(p *shell.Process, spec corev1.Container, ready func()) error {
	ready()
	if spec.Name == "etcd" {
		return n.runEtcd(p)
	}
	release, known := releaseOfImage(spec.Image)
	if !known {
		return p.Failf(125, "Error: image %s not found", spec.Image)
	}
	return n.runMaster(p, release, spec.Name, masterConfigFile)
}

func (n *Node) masterRestart(p *shell.Process, o shell.Options) error {
	component := o.Operands[0]
	if manifests[component] == "" {
		return shell.Refusef("unknown component")
	}
	if !p.FS.Root {
		return p.Run("docker", "version")
	}
	n.World.Changef(n.Name, "%s", p.CommandLine())
	n.StopContainer(component)
	return nil
}

// RunsControlPlane reports whether the master's API and etcd are up in pods of that release.
func (n *Node) RunsControlPlane(release Release) bool {
	pod, err := n.platform.Store.Pods.Get(metav1.NamespaceSystem, "master-api-"+n.Name)
	return err == nil && api.PodReady(pod) && pod.Spec.Containers[0].Image == release.image("control-plane") &&
		!slices.Contains([]string{n.API.Address(), n.Etcd.Address()}, "")
}

func (r Release) manifest(component string) string {
	image := r.image("control-plane")
	if component == "etcd" {
		image = "registry.practice.test/rhel7/etcd:" + etcdPackage().Version
	}
	text, err := yaml.Marshal(corev1.Pod{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{
			Namespace: metav1.NamespaceSystem, Name: "master-" + component,
			Labels: map[string]string{"openshift.io/component": component, "openshift.io/control-plane": "true"},
		},
		Spec: fleet.SystemPod(component, image),
	})
	if err != nil {
		panic(fmt.Sprint("a pod does not encode: ", err))
	}
	return string(text)
}
