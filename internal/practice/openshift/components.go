package openshift

import (
	"errors"

	corev1 "k8s.io/api/core/v1"
	extensions "k8s.io/api/extensions/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// InstallComponents creates what the control plane's upgrade leaves in the API:
// the groups' ConfigMaps, the daemon sets and the masters' mirror pods.
func (p *Platform) InstallComponents(release Release, groups []Group, masters []string) (err error) {
	collect := func(_ any, failed error) { err = errors.Join(err, failed) }
	for _, group := range groups {
		collect(p.Store.ConfigMaps.Create(&corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: SyncNamespace, Name: group.Name()},
			Data:       map[string]string{"node-config.yaml": setup{Release: release, Group: group}.render("node-config.yaml")},
		}))
	}
	for name, namespace := range map[string]string{"sync": SyncNamespace, "sdn": "openshift-sdn", "ovs": "openshift-sdn"} {
		labels := map[string]string{"app": name}
		collect(p.Store.DaemonSets.Create(&extensions.DaemonSet{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
			Spec: extensions.DaemonSetSpec{
				Selector: &metav1.LabelSelector{MatchLabels: labels},
				Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: release.systemPod(name, "node", "")},
			},
		}))
	}
	for _, master := range masters {
		for _, component := range []string{"api", "controllers", "etcd"} {
			collect(p.Store.Pods.Create(&corev1.Pod{
				ObjectMeta: metav1.ObjectMeta{
					Namespace: "kube-system", Name: "master-" + component + "-" + master,
					Labels:      map[string]string{"openshift.io/component": component, "openshift.io/control-plane": "true"},
					Annotations: map[string]string{corev1.MirrorPodAnnotationKey: checksum(component + master)},
				},
				Spec:   release.systemPod(component, "control-plane", master),
				Status: corev1.PodStatus{Phase: corev1.PodPending},
			}))
		}
	}
	return err
}

func (r Release) systemPod(name, image, node string) corev1.PodSpec {
	return corev1.PodSpec{
		NodeName: node, HostNetwork: true,
		Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
		Containers:  []corev1.Container{{Name: name, Image: "registry.practice.test/openshift3/ose-" + image + ":v" + r.Version}},
	}
}
