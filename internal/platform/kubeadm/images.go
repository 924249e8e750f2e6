package kubeadm

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"nodelift/actions"
	"nodelift/internal/event"
	"nodelift/internal/facts"
	"nodelift/internal/host"
	"nodelift/internal/plan"
	"nodelift/internal/preflight"
	"nodelift/internal/wait"
)

// Images leaves out etcd, CoreDNS and pause, whose tags only the target's kubeadm knows. Kubespray fetches its own.
func (Platform) Images(in *preflight.Input, h *facts.Host) (images []string) {
	if builtByKubespray(h.Machine) {
		return nil
	}
	var components []string
	if rebuildsManifests(in, h) {
		components = []string{apiServer, controllerManager, scheduler}
	}
	if slices.ContainsFunc(in.API.PodsOn[h.Node.Name], func(pod *corev1.Pod) bool { return pod.Labels["k8s-app"] == "kube-proxy" }) {
		components = append(components, "kube-proxy")
	}
	if len(components) == 0 {
		return nil
	}
	settings, _ := clusterSettings(in)
	for _, component := range components {
		images = append(images, fmt.Sprintf("%s/%s:v%s", cmp.Or(settings.Text("imageRepository"), "registry.k8s.io"), component, in.Target))
	}
	return images
}

const manifestTypes = "Accept: application/vnd.oci.image.index.v1+json, application/vnd.oci.image.manifest.v1+json, " +
	"application/vnd.docker.distribution.manifest.list.v2+json, application/vnd.docker.distribution.manifest.v2+json"

// imageProbe pulls nothing: it asks the runtime, and then the registry for the manifest's headers.
func imageProbe(image string) string {
	registry, name, _ := strings.Cut(image, "/")
	return fmt.Sprintf("%s || curl -fsSIL -m 20 -o /dev/null -H %s %s 2>&1",
		hasImage(image), host.Quote(manifestTypes), host.Quote("https://"+registry+"/v2/"+strings.Replace(name, ":", "/manifests/", 1)))
}

// pullImages cannot fail the run: a host without crictl can still pull, and kubeadm does so before it changes anything.
func pullImages(n *actions.Node, images []string) []plan.Step {
	if len(images) == 0 {
		return nil
	}
	lines := []string{"set -e"}
	for _, image := range images {
		lines = append(lines, hasImage(image)+" || crictl pull "+host.Quote(image))
	}
	return []plan.Step{{
		Step:       event.Step{ID: "images", What: "Pull " + strings.Join(images, ", "), Why: "No pod then waits for its image while the old one is gone."},
		Cancelable: true,
		Do: func(ctx context.Context, report wait.Reporter) error {
			err := n.Host.Detach(ctx, report, host.Command{Name: "images", For: "the images", Script: strings.Join(lines, "\n"), Timeout: actions.CommandTimeout})
			if host.Failed(err) {
				report.Note("the images are left to kubeadm and the kubelet to pull: " + err.Error())
				return nil
			}
			return err
		},
	}}
}

func hasImage(image string) string {
	return fmt.Sprintf("crictl inspecti -q %[1]s >/dev/null 2>&1 || ctr -n k8s.io images ls -q | grep -qxF %[1]s", host.Quote(image))
}
