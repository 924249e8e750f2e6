package machine

import (
	"fmt"

	"nodelift/internal/practice/shell"
)

// OS is a distribution.
type OS struct {
	Image string
	// NextKernel is an update that calls for a reboot.
	NextKernel Package

	kernel string
	// database has a line for each installed package: name, version, release, time of installation.
	database string
	// imageList has a line for each image that has been pulled.
	imageList          string
	mounts, securePath string
	files              map[string]string
	programs           []func(*Machine) map[string]shell.Program
}

const (
	// Mirror serves the package repositories that have URLs.
	Mirror = "https://mirror.practice.test"
	// DebianRepo and RockyRepo are those of the distributions themselves.
	DebianRepo, RockyRepo = Mirror + "/debian", Mirror + "/rocky"

	osRelease   = "/etc/os-release"
	redHatPath  = "/sbin:/bin:/usr/sbin:/usr/bin" // it lacks /usr/local/bin
	cgroupV2    = "/sys/fs/cgroup/cgroup.controllers"
	controllers = "cpuset cpu io memory pids\n"

	containerdImages = "/var/lib/containerd/images"
)

// distributionPrograms are those that scripts may look for on a host that lacks them.
var distributionPrograms = []string{
	"apt-get", "apt-cache", "apt-mark", "dpkg", "dpkg-query", "rpm", "yum", "dnf", "needs-restarting", "needrestart",
	"docker", "crictl", "ctr", "containerd", "kubeadm", "kubelet", "kubectl", "selinuxenabled", "restorecon",
}

func describeOS(name, id, like, version, image string) string {
	return fmt.Sprintf("NAME=%q\nID=%q\nID_LIKE=%q\nVERSION_ID=%q\nPRETTY_NAME=%q\n", name, id, like, version, image)
}

// RHEL7 has yum and docker.
func RHEL7() *OS {
	const image = "Red Hat Enterprise Linux Server 7.6 (Maipo)"
	return &OS{
		Image: image, kernel: "3.10.0-957.el7.x86_64",
		NextKernel: kernel("kernel", "3.10.0", "1062.el7", BaseRepo, "3.10.0-1062.el7.x86_64"),
		database:   "/var/lib/rpm/Packages", imageList: "/var/lib/docker/images", securePath: redHatPath,
		mounts: "/dev/mapper/rhel-root / xfs defaults 0 0\n/dev/sda1 /boot xfs defaults 0 0\n",
		files: map[string]string{
			osRelease: describeOS("Red Hat Enterprise Linux Server", "rhel", "fedora", "7.6", image),
			yumConf:   "[main]\ncachedir=/var/cache/yum\ngpgcheck=1\n",
		},
		programs: []func(*Machine) map[string]shell.Program{(*Machine).redHatPrograms, (*Machine).rhel7Programs},
	}
}

// Rocky has dnf and containerd.
func Rocky() *OS {
	const image = "Rocky Linux 9.6 (Blue Onyx)"
	return &OS{
		Image: image, kernel: "5.14.0-570.el9.x86_64",
		NextKernel: kernel("kernel", "5.14.0", "611.el9", RockyRepo, "5.14.0-611.el9.x86_64"),
		database:   "/var/lib/rpm/rpmdb.sqlite", imageList: containerdImages, securePath: redHatPath,
		mounts: "/dev/mapper/rl-root / xfs defaults 0 0\n",
		files: map[string]string{
			osRelease:               describeOS("Rocky Linux", "rocky", "rhel centos fedora", "9.6", image),
			dnfConf:                 "[main]\ngpgcheck=1\n",
			yumRepos + "rocky.repo": "[baseos]\nname=Rocky Linux\nbaseurl=" + RockyRepo + "/\n",
			cgroupV2:                controllers,
		},
		programs: []func(*Machine) map[string]shell.Program{(*Machine).redHatPrograms, (*Machine).dnfPrograms, (*Machine).containerdPrograms},
	}
}

// Debian has apt and containerd.
func Debian() *OS {
	const image = "Debian GNU/Linux 12 (bookworm)"
	return &OS{
		Image: image, kernel: "6.1.0-40-amd64",
		NextKernel: kernel("linux-image-amd64", "6.1.158", "1", DebianRepo, "6.1.0-41-amd64", "touch", rebootRequired),
		database:   "/var/lib/dpkg/status", imageList: containerdImages, securePath: "/usr/local/sbin:/usr/local/bin:" + redHatPath,
		mounts: "/dev/sda1 / ext4 errors=remount-ro 0 1\n",
		files: map[string]string{
			osRelease:  describeOS("Debian GNU/Linux", "debian", "", "12", image),
			aptSources: "deb " + DebianRepo + " bookworm main\n",
			cgroupV2:   controllers,
		},
		programs: []func(*Machine) map[string]shell.Program{(*Machine).debianPrograms, (*Machine).containerdPrograms},
	}
}

func (m *Machine) redHatPrograms() map[string]shell.Program {
	return map[string]shell.Program{
		"rpm":              shell.WithOptions("q|query a|all quiet qf= queryformat=", 0, m.rpm),
		"needs-restarting": shell.WithOptions("r|reboothint", 0, m.needsRestarting),
		"selinuxenabled":   func(*shell.Process) error { return nil },
		"restorecon":       shell.WithOptions("R r F i", 1, restorecon),
	}
}

func (m *Machine) rhel7Programs() map[string]shell.Program {
	return map[string]shell.Program{
		"yum":       shell.WithOptions("q|quiet y|assumeyes showduplicates downloadonly disableexcludes= setopt=", 1, m.yum),
		"docker":    shell.WithOptions("f|format= q rm name=", 1, m.docker),
		"skopeo":    shell.WithOptions("", 2, m.skopeo),
		"dbus-send": shell.WithOptions("system dest=", 2, m.dbusSend),
		"setsebool": shell.WithOptions("P", 2, setsebool),
	}
}

func (m *Machine) dnfPrograms() map[string]shell.Program {
	dnf := shell.WithOptions("q|quiet y|assumeyes showduplicates downloadonly refresh disableexcludes= disableplugin= setopt=", 1, m.dnf)
	return map[string]shell.Program{"dnf": dnf, "yum": dnf}
}

func (m *Machine) debianPrograms() map[string]shell.Program {
	const common = "c|config-file= o|option= q|quiet "
	return map[string]shell.Program{
		"apt-get":    shell.WithOptions(common+"y|yes d|download-only no-remove allow-change-held-packages allow-downgrades", 1, m.aptGet),
		"apt-cache":  shell.WithOptions(common, 2, m.aptCache),
		"apt-mark":   shell.WithOptions("", 1, m.aptMark),
		"dpkg":       shell.WithOptions("get-selections set-selections", 0, m.dpkg),
		"dpkg-query": shell.WithOptions("W|show f|showformat=", 1, m.dpkgQuery),
	}
}

func (m *Machine) containerdPrograms() map[string]shell.Program {
	return map[string]shell.Program{
		"crictl": shell.WithOptions("q|quiet", 2, m.crictl),
		"ctr":    shell.WithOptions("n|namespace= q|quiet", 2, m.ctr),
		"curl":   shell.WithOptions("f s S I L m= o= H=", 1, m.curl),
	}
}
