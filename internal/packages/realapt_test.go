//go:build components

package packages

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"nodelift/internal/version"
)

const listSource = "deb [trusted=yes] copy:ROOT/core:/stable:/v1.32/deb/ /\n"

// aptHost is real apt and dpkg, confined to a temporary root, with a local repository for each of two minors.
type aptHost struct{ rpmHost }

func newAptHost(t *testing.T, file, source string) aptHost {
	h := aptHost{rpmHost{t, t.TempDir()}}
	h.write("wrappers/dpkg", "#!/bin/sh\nexec /usr/bin/dpkg --root=ROOT/system --log=ROOT/dpkg.log --force-not-root \"$@\"\n")
	h.write("wrappers/dpkg-query", "#!/bin/sh\n/usr/bin/dpkg-query --root=ROOT/system \"$@\" | sed 's#^ /# ROOT/system/#'\n")
	h.write("apt.conf", `Dir "ROOT/system"; Dir::State::status "ROOT/system/var/lib/dpkg/status"; Dir::Bin::dpkg "ROOT/wrappers/dpkg";
APT::Sandbox::User "root"; APT::Update::Post-Invoke-Success {"touch ROOT/system/stamp";};`)
	h.write("system/var/lib/dpkg/status", "")
	h.write("system/etc/apt/sources.list.d/"+file, source)
	h.run("mkdir tmp && cd system && mkdir -p etc/apt/apt.conf.d etc/apt/preferences.d var/lib/apt/lists/partial var/cache/apt/archives/partial var/log/apt var/lib/dpkg/updates")
	h.write("deb/DEBIAN/conffiles", "/etc/default/kubelet\n")
	for _, number := range []string{"1.32.3", "1.33.4"} {
		h.write("deb/DEBIAN/control", "Package: kubelet\nVersion: "+number+"-1.1\nArchitecture: all\nMaintainer: none\nDescription: none\n")
		h.write("deb/etc/default/kubelet", number)
		h.run(fmt.Sprintf("dir=core:/stable:/v%s/deb; mkdir -p $dir && dpkg-deb -b deb $dir && cd $dir && apt-ftparchive packages . >Packages", version.Of(number).Minor()))
	}
	return h
}

func (h aptHost) confined(script string) string {
	return fmt.Sprintf("export APT_CONFIG=%[1]s/apt.conf TMPDIR=%[1]s/tmp\n", h.root) +
		strings.NewReplacer("/etc/apt/", h.root+"/system/etc/apt/", "/var/lib/dpkg/", h.root+"/system/var/lib/dpkg/").Replace(script)
}

func TestRealAptWaitsForTheLockAndKeepsEditsAndHolds(t *testing.T) {
	h, apt, names := newAptHost(t, "kubernetes.list", listSource+strings.Replace(listSource, "32", "33", 1)), Apt{}, []string{"kubelet"}
	ask := func(script string) string { return strings.TrimSpace(h.run(h.confined(script))) }
	ask(apt.Refresh() + "\n" + apt.Install([]Package{{"kubelet", "1.32.3-1.1"}}, names))
	if edited, holder := ask(apt.Edited(names)), ask(apt.LockHolder()); edited != "" || holder != "" {
		t.Errorf("on an untouched host, %q is edited and %q has the lock", edited, holder)
	}
	file := h.write("system/etc/default/kubelet", "edited")
	lock, err := os.OpenFile(h.root+"/system/var/lib/dpkg/lock-frontend", os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	if err := syscall.FcntlFlock(lock.Fd(), syscall.F_SETLK, &syscall.Flock_t{Type: syscall.F_WRLCK}); err != nil {
		t.Fatal(err)
	}
	if edited, holder := ask(apt.Edited(names)), ask(apt.LockHolder()); edited != file || !strings.HasPrefix(holder, fmt.Sprint(os.Getpid(), " ")) {
		t.Errorf("%q is edited, and %q has the lock", edited, holder)
	}

	// apt does not always say that it is waiting, so the order of things is what counts.
	release := time.AfterFunc(3*time.Second, func() { _ = lock.Close() })
	if output := ask(apt.Install([]Package{{"kubelet", "1.33.4-1.1"}}, names)); release.Stop() {
		t.Errorf("the install ended while the lock was still held:\n%s", output)
	}
	if got := ask("cat " + file + "; echo; cat " + file + ".dpkg-dist; echo; " + apt.Locks()); got != "edited\n1.33.4\nkubelet" {
		t.Errorf("the file, its new version and the holds are %q", got)
	}
}

func TestRealAptIsAskedForTheNextMinorWithoutATrace(t *testing.T) {
	for file, source := range map[string]string{
		"kubernetes.list":    listSource,
		"kubernetes.sources": "Types: deb\nURIs: copy:ROOT/core:/stable:/v1.32/deb/\nSuites: /\nTrusted: yes\n",
	} {
		t.Run(file, func(t *testing.T) {
			h := newAptHost(t, file, source)
			files := func() string {
				return h.run("find system tmp -path system/var/cache/apt/archives -prune -o -type f -printf '%p %s %C@\\n'; ls -A tmp")
			}
			next, apt, before := version.New(1, 33), Apt{}, files()

			wanted, found := apt.ParseOffered(h.run(h.confined(apt.Offered([]string{"kubelet"}, next)))).Pick("kubelet", next)
			if !found || files() != before {
				t.Fatalf("found %v; files before:\n%s\nafter:\n%s", wanted, before, files())
			}
			if _, err := h.try(h.confined(apt.Offered([]string{"kubelet"}, next.NextMinor()))); err == nil || files() != before {
				t.Errorf("a repository that does not exist gave %v, and left:\n%s", err, files())
			}
			h.run(h.confined(apt.Download([]Package{wanted})))
			h.run("ls system/var/cache/apt/archives/kubelet_1.33.4-1.1_all.deb && [ ! -e system/stamp ] && grep -r v1.32 system/etc/apt && [ -z \"$(ls -A tmp)\" ]")

			stale := ToSwitch(ParseSources(h.run(h.confined(SourcesProbe))), next)
			if len(stale) != 1 {
				t.Fatalf("to switch: %v", stale)
			}
			h.write(strings.TrimPrefix(stale[0].Path, h.root), SwitchMinor(stale[0].Content, next))
			h.run(h.confined(apt.Refresh()))
			if _, listed := apt.ParseOffered(h.run(h.confined(apt.Listed([]string{"kubelet"})))).Pick("kubelet", next); !listed {
				t.Error("the host's own lists lack the target after the switch")
			}
		})
	}
}
