// Package openshift puts OpenShift 3.x on practice machines: its packages and
// files, the programs of nodes and masters, and the sync pod.
package openshift

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/version"
)

// Release is one version of OpenShift.
type Release struct {
	// Number is the minor of both OpenShift 3.N and Kubernetes 1.N.
	Number         int
	Version, Build string
	Kubernetes     string
}

// releases has the latest patch of each minor, then an older one.
var releases = []Release{
	{6, "3.6.173.0.164", "1.git.0.5d3c8b6.el7", "v1.6.1+5115d708d7"},
	{6, "3.6.173.0.96", "1.git.0.8f6ff22.el7", "v1.6.1+5115d708d7"},
	{7, "3.7.119", "1.git.0.14c4e3a.el7", "v1.7.6+a08f5eeb62"},
	{7, "3.7.23", "1.git.0.8edc154.el7", "v1.7.6+a08f5eeb62"},
	{8, "3.8.44", "1.git.0.9be0abd.el7", "v1.8.5+440f8d36da"},
	{9, "3.9.102", "1.git.0.6411f52.el7", "v1.9.1+a0ce1bc657"},
	{9, "3.9.41", "1.git.0.67432b0.el7", "v1.9.1+a0ce1bc657"},
	{10, "3.10.181", "1.git.0.3ab4b3d.el7", "v1.10.0+b81c8f8"},
	{10, "3.10.45", "1.git.0.3b98bf6.el7", "v1.10.0+b81c8f8"},
	{11, "3.11.465", "1.git.0.e4c1b7a.el7", "v1.11.0+d4cacc0"},
	{11, "3.11.43", "1.git.0.647ac05.el7", "v1.11.0+d4cacc0"},
}

// FindRelease takes an exact version, or a minor for its latest patch.
func FindRelease(version string) (Release, bool) {
	i := slices.IndexFunc(releases, func(r Release) bool { return r.Minor() == version || r.Version == version })
	if i < 0 {
		return Release{}, false
	}
	return releases[i], true
}

// OldestPatch returns the first release of the same minor.
func (r Release) OldestPatch() Release {
	for _, other := range releases {
		if other.Number == r.Number {
			r = other
		}
	}
	return r
}

// Minor is the release's name, such as "3.9".
func (r Release) Minor() string { return fmt.Sprint("3.", r.Number) }

// Bootstraps reports whether the node runs hyperkube and gets its certificates
// and configuration from the cluster, and the control plane is static pods.
func (r Release) Bootstraps() bool { return r.Number >= 10 }

// Repo is the repository that holds the release for a service type.
func (r Release) Repo(serviceType string) string {
	if serviceType == "origin" {
		return fmt.Sprint("centos-openshift-origin3", r.Number)
	}
	return "rhel-7-server-ose-" + r.Minor() + "-rpms"
}

// serverVersions are what the release's API server reports.
func (r Release) serverVersions() (kubernetes, openshift version.Info) {
	info := func(git string) version.Info {
		parts := strings.Split(git[1:], ".")
		return version.Info{Major: parts[0], Minor: parts[1] + "+", GitVersion: git, Platform: "linux/amd64"}
	}
	return info(r.Kubernetes), info("v" + r.Version)
}

func (r Release) image(component string) string {
	return "registry.practice.test/openshift3/ose-" + component + ":v" + r.Version
}

func releaseOfImage(image string) (Release, bool) {
	_, tag, _ := strings.Cut(image, ":v")
	return FindRelease(tag)
}

// Published reports whether an image is one of a release's, in whichever registry.
func Published(image string) bool {
	name := path.Base(image)
	_, known := releaseOfImage(name)
	return known && (strings.HasPrefix(name, "ose-") || strings.HasPrefix(name, "origin-"))
}
