//go:build components

package packages

import (
	"strings"
	"testing"

	"nodelift/internal/version"
)

const repoFile = `[kubernetes]
name=Kubernetes
baseurl=file://ROOT/core:/stable:/v1.32/rpm/
gpgcheck=0
gpgkey=file://ROOT/core:/stable:/v1.32/rpm/repodata/repomd.xml.key
exclude=kubelet kubeadm kubectl
`

// newDnfHost has the kubelet and kubeadm of 1.32.3 installed behind an exclude list, and a repository for each of two minors.
func newDnfHost(t *testing.T) rpmHost {
	h := rpmHost{t, t.TempDir()}
	h.write("wrappers/dnf", "#!/bin/sh\nexec /usr/bin/dnf --installroot=ROOT/system --config=ROOT/dnf.conf --releasever=9 \"$@\"\n")
	h.write("wrappers/rpm", "#!/bin/sh\nexec /usr/bin/rpm --root=ROOT/system \"$@\"\n")
	h.write("dnf.conf", "[main]\nreposdir=ROOT/repos\nplugins=0\n")
	h.write("repos/kubernetes.repo", repoFile)
	for _, number := range []string{"1.32.3", "1.33.2", "1.33.4"} {
		for _, name := range []string{"kubeadm", "kubelet"} {
			spec := h.write("package.spec", "Name: "+name+"\nVersion: "+number+"\nRelease: 150500.1.1\nSummary: -\nLicense: none\nBuildArch: noarch\n%description\n%files\n")
			h.run("rpmbuild --quiet -bb --define '_rpmdir " + h.root + "/core:/stable:/v" + version.Of(number).Minor().String() + "/rpm' " + spec)
		}
	}
	h.run("mkdir tmp; for dir in core:/stable:/*/rpm; do createrepo_c -q $dir; done; dnf -qy install --disableexcludes=all kubeadm kubelet")
	return h
}

func TestRealDnfGoesToTheNextMinorAndBack(t *testing.T) {
	h, dnf, names, next := newDnfHost(t), Dnf{}, []string{"kubeadm", "kubelet"}, version.New(1, 33)
	confined := func(script string) string {
		return "export TMPDIR=" + h.root + "/tmp\n" + strings.ReplaceAll(script, "/etc/yum.repos.d/", h.root+"/repos/")
	}
	run := func(script string) string { return h.run(confined(script)) }
	expect := func(when, kubeadm, kubelet string) {
		t.Helper()
		if installed := ParseInstalled(run(dnf.Installed(names))); installed["kubeadm"] != kubeadm+"-150500.1.1" || installed["kubelet"] != kubelet+"-150500.1.1" {
			t.Errorf("%s: installed %v", when, installed)
		}
	}
	original := run("cat repos/kubernetes.repo")

	offers := dnf.ParseOffered(run(dnf.Offered(names, next)))
	kubeadm, _ := offers.Pick("kubeadm", next)
	kubelet, _ := offers.Pick("kubelet", next)
	if kubelet.Version != "1.33.4-150500.1.1" {
		t.Fatalf("on offer: %v", offers)
	}
	run(dnf.Download([]Package{kubeadm, kubelet}))
	if expect("after the download", "1.32.3", "1.32.3"); run("cat repos/*; ls -A tmp") != original {
		t.Error("asking and downloading changed the host's repositories, or left files behind")
	}

	stale := ToSwitch(ParseSources(run(SourcesProbe)), next)
	if len(stale) != 1 {
		t.Fatalf("to switch: %v", stale)
	}
	switched := SwitchMinor(stale[0].Content, next)
	if switched != strings.ReplaceAll(original, "v1.32", "v1.33") {
		t.Errorf("the switched file is\n%s", switched)
	}
	h.write("repos/kubernetes.repo", switched)
	run(dnf.Refresh())
	if _, listed := dnf.ParseOffered(run(dnf.Listed(names))).Pick("kubelet", next); !listed {
		t.Error("the host's own lists lack the target after the switch")
	}
	if _, err := h.try("dnf -qy install kubelet-1.33.4"); err == nil {
		t.Fatal("the exclude list does not hide the package, so this test would show nothing")
	}
	if _, err := h.try(confined(dnf.Install([]Package{{"kubeadm", "1.33.99-150500.1.1"}}, nil))); err == nil {
		t.Error("a version that does not exist was installed")
	}
	run(dnf.Install([]Package{kubeadm}, nil))
	expect("after kubeadm", "1.33.4", "1.32.3")
	run(dnf.Install([]Package{kubelet}, nil))
	if expect("after the kubelet", "1.33.4", "1.33.4"); run("cat repos/*") != switched {
		t.Error("the install changed the exclude list")
	}

	h.write("repos/kubernetes.repo", original)
	run(dnf.Refresh())
	run(dnf.Install([]Package{{"kubeadm", "1.32.3-150500.1.1"}, {"kubelet", "1.32.3-150500.1.1"}}, nil))
	expect("after the rollback", "1.32.3", "1.32.3")
}
