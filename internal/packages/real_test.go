//go:build components

package packages

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"nodelift/internal/version"
)

// rpmHost is real rpm and dnf, confined to a temporary root, with a local repository.
type rpmHost struct {
	t    *testing.T
	root string
}

func (h rpmHost) write(file, content string) string {
	h.t.Helper()
	file = filepath.Join(h.root, file)
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		h.t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(strings.ReplaceAll(content, "ROOT", h.root)), 0o755); err != nil {
		h.t.Fatal(err)
	}
	return file
}

func (h rpmHost) try(script string) (string, error) {
	cmd := exec.Command("sh", "-c", script)
	cmd.Dir, cmd.Stderr = h.root, h.t.Output()
	cmd.Env = append(os.Environ(), "LC_ALL=C", "HOME="+h.root, "PATH="+h.root+"/wrappers:"+os.Getenv("PATH"))
	output, err := cmd.Output()
	return string(output), err
}

func (h rpmHost) run(script string) string {
	h.t.Helper()
	output, err := h.try(script)
	if err != nil {
		h.t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return output
}

func (h rpmHost) excluder(name, pattern string) string {
	return h.write("sbin/"+name, fmt.Sprintf(`#!/bin/sh
has() { grep -qF ' %[1]s' ROOT/yum.conf; }
case $1 in
status) has ;;
exclude) has || sed -i 's/^exclude=/& %[1]s/' ROOT/yum.conf ;;
unexclude) sed -i 's/ %[2]s//' ROOT/yum.conf ;;
esac
`, pattern, strings.ReplaceAll(pattern, "*", `\*`)))
}

func TestRealDnfInstallsBehindAnExcludeList(t *testing.T) {
	h := rpmHost{t, t.TempDir()}
	h.write("wrappers/yum", "#!/bin/sh\nexec /usr/bin/dnf --installroot=ROOT/system --config=ROOT/yum.conf --releasever=7 \"$@\"\n")
	h.write("wrappers/rpm", "#!/bin/sh\nexec /usr/bin/rpm --root=ROOT/system \"$@\"\n")
	h.write("yum.conf", "[main]\nreposdir=ROOT/none\nplugins=0\nexclude=\n[local]\nname=local\nbaseurl=file://ROOT/rpmbuild/RPMS\ngpgcheck=0\n")
	for _, build := range []string{"origin-node 3.9.0", "origin-node 3.10.0", "origin-node 3.10.14", "origin-node 3.11.0", "docker 1.13.1", "docker 18.9.0"} {
		name, number, _ := strings.Cut(build, " ")
		spec := h.write("package.spec", "Name: "+name+"\nVersion: "+number+"\nRelease: 1.el7\nSummary: -\nLicense: none\nBuildArch: noarch\n%description\n%files\n")
		h.run("rpmbuild --quiet -bb " + spec)
	}
	yum := Yum{Excluder: h.excluder("origin-excluder", "origin*"), RuntimeExcluder: h.excluder("origin-docker-excluder", "docker*")}
	h.run("createrepo_c -q rpmbuild/RPMS && yum -q install -y origin-node-3.9.0 docker-1.13.1 && sbin/origin-excluder exclude && sbin/origin-docker-excluder exclude")
	if _, err := h.try("yum -q install -y origin-node-3.10.14"); err == nil {
		t.Fatal("the exclude list does not hide the package, so this test would show nothing")
	}

	names := []string{"origin-node", "docker"}
	locks := strings.Fields(h.run(yum.Locks()))
	expect := func(when, node string) {
		t.Helper()
		installed := ParseInstalled(h.run(yum.Installed(names)))
		if now := strings.Fields(h.run(yum.Locks())); installed["origin-node"] != node || installed["docker"] != "1.13.1-1.el7" || len(now) != 2 || !slices.Equal(now, locks) {
			t.Errorf("%s: installed %v, excluders in force %v", when, installed, now)
		}
	}
	wanted, found := yum.ParseOffered(h.run(yum.Offered(append(names, "origin-hyperkube"), version.New(3, 10)))).Pick("origin-node", version.New(3, 10))
	if !found || wanted.Version != "3.10.14-1.el7" {
		t.Fatalf("picked %v", wanted)
	}
	h.run(yum.Download([]Package{wanted}))
	expect("after the download", "3.9.0-1.el7")
	if _, err := h.try(yum.Install([]Package{{"origin-node", "3.10.99-1.el7"}}, locks)); err == nil {
		t.Error("a version that does not exist was installed")
	}
	expect("after a failed install", "3.9.0-1.el7")
	h.run(yum.Install([]Package{wanted}, locks))
	expect("after the install", wanted.Version)
}
