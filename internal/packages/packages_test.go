package packages

import (
	"maps"
	"testing"

	"nodelift/internal/version"
)

func TestPickTakesTheNewestStableBuildOfTheTarget(t *testing.T) {
	apt := Apt{}.ParseOffered(`   kubelet | 1.33.9-1.1 | https://mirror.test/deb  Packages
   kubelet | 1.33.10-1.1 | https://mirror.test/deb  Packages
   kubelet | 1.33.10-10.1 | https://mirror.test/deb  Packages
   kubelet | 1.33.10-2.1 | https://mirror.test/deb  Packages
   kubelet | 1.33.11~rc.0-1.1 | https://mirror.test/deb  Packages
   kubelet | 1.3.30-1.1 | https://mirror.test/deb  Packages
`)
	yum := Yum{}.ParseOffered(`Installed Packages
atomic-openshift-node.x86_64    3.9.102-1.git.0.6411f52.el7   @ose-3.9
Available Packages
atomic-openshift-docker-excluder.noarch
                                3.10.181-1.git.0.3ab4b3d.el7
                                                              ose-3.10
docker.x86_64                   2:1.13.1-109.el7              extras
origin.x86_64                   3.11.0-1.1.el7                origin
origin.x86_64                   3.11.0-1.el7                  origin
`)
	for _, tc := range []struct {
		offers             Offers
		name, target, want string
	}{
		{apt, "kubelet", "1.33", "1.33.10-10.1"},
		{apt, "kubelet", "1.33.9", "1.33.9-1.1"},
		{apt, "kubelet", "1.34", ""},
		{apt, "kubeadm", "1.33", ""},
		{yum, "atomic-openshift-docker-excluder", "3.10", "3.10.181-1.git.0.3ab4b3d.el7"},
		{yum, "atomic-openshift-node", "3.10", ""},
		{yum, "origin", "3.11", "3.11.0-1.1.el7"},
		{yum, "docker", "1.13", "1.13.1-109.el7"},
	} {
		if got, ok := tc.offers.Pick(tc.name, version.Of(tc.target)); got.Version != tc.want || ok != (tc.want != "") {
			t.Errorf("%s for %s: %q, want %q", tc.name, tc.target, got.Version, tc.want)
		}
	}
}

func TestOnlyWhollyInstalledPackagesCount(t *testing.T) {
	got := ParseInstalled("kubeadm 1.33.4-1.1 installed\nkubelet 1.33.4-1.1 half-configured\nkubectl  not-installed\npackage origin is not installed\n")
	if !maps.Equal(got, map[string]string{"kubeadm": "1.33.4-1.1"}) {
		t.Error(got)
	}
}
