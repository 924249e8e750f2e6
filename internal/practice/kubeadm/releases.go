package kubeadm

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/version"

	"nodelift/internal/practice/shell"
)

// Registry serves every image of the releases.
const Registry = "registry.practice.test/k8s"

// minor is what the patches of one Kubernetes minor share.
type minor struct {
	Minor                int
	patches              []int
	etcd, coreDNS, pause string
}

var minors = []minor{
	{33, []int{4, 5, 7}, "3.5.21", "1.12.0", "3.10"},
	{34, []int{1, 2, 3}, "3.6.5", "1.12.1", "3.10.1"},
	{35, []int{0, 1, 2}, "3.6.6", "1.13.1", "3.10.1"},
	{36, []int{0, 1, 2}, "3.6.8", "1.14.2", "3.10.2"},
}

// sandboxFlagGone is the minor whose kubelet has no --pod-infra-container-image, and whose kubeadm takes it out.
const sandboxFlagGone = 35

// Release is one version of Kubernetes.
type Release struct {
	minor
	Patch int
}

// Releases returns them all, the oldest first.
func Releases() (all []Release) {
	for _, m := range minors {
		for _, patch := range m.patches {
			all = append(all, Release{m, patch})
		}
	}
	return all
}

// FindRelease takes an exact version, with or without its v, or a minor, which stands for its first patch.
func FindRelease(text string) (Release, bool) {
	all := Releases()
	i := slices.IndexFunc(all, func(r Release) bool {
		return strings.HasPrefix(r.String()+".", "v"+strings.TrimPrefix(text, "v")+".") && strings.Contains(text, ".")
	})
	if i < 0 {
		return Release{}, false
	}
	return all[i], true
}

func releaseOf(p *shell.Process) (Release, error) {
	release, known := FindRelease(p.Version)
	if !known {
		return release, shell.Refusef("unknown version %s", p.Version)
	}
	return release, nil
}

func tagOf(image string) string { return image[strings.LastIndex(image, ":")+1:] }

func (r Release) String() string { return "v" + r.Number() }

// Number is the version without its v.
func (r Release) Number() string { return fmt.Sprintf("1.%d.%d", r.Minor, r.Patch) }

func (r Release) info() version.Info {
	return version.Info{Major: "1", Minor: fmt.Sprint(r.Minor), GitVersion: r.String(), Platform: "linux/amd64"}
}

// image is where a component of this release is in a repository.
func (r Release) image(repository, component string) string {
	tag, own := map[string]string{etcd: r.etcd + "-0", "coredns": "v" + r.coreDNS, "pause": r.pause}[component]
	if !own {
		tag = r.String()
	}
	return repository + "/" + component + ":" + tag
}

func (r Release) images(repository string, withEtcd bool) (images []string) {
	for _, component := range []string{apiServer, controllerManager, scheduler, proxy, "coredns", "pause", etcd} {
		if component != etcd || withEtcd {
			images = append(images, r.image(repository, component))
		}
	}
	return images
}

// Published reports whether an image can be pulled. The cluster has no way to any other registry than its own.
func Published(image string) bool {
	return slices.ContainsFunc(Releases(), func(r Release) bool { return slices.Contains(r.images(Registry, true), image) })
}
