package lab

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
)

// hostPackages names one telling program of each Debian package in packages.txt that the shape needs.
func (s Shape) hostPackages() map[string]string {
	packages := map[string]string{
		"apt-utils":      "apt-ftparchive",
		"e2fsprogs":      "mke2fs",
		"iproute2":       "ip",
		"mmdebstrap":     "mmdebstrap",
		"mount":          "mount",
		"openssh-client": "ssh",
		"util-linux":     "unshare",
	}
	if s.emulated {
		packages["qemu-system-x86"], packages["qemu-utils"] = qemu, "qemu-img"
	} else {
		packages["systemd-container"] = "systemd-nspawn"
	}
	if len(s.controlPlanes()) > 1 {
		packages["curl"] = "curl" // tests poll each control plane with it
	}
	return packages
}

func (s Shape) checkHost() error {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" || os.Geteuid() != 0 {
		return errors.New("the lab needs root on x86-64 Linux")
	}
	// Under cgroup v2 alone, a cgroup that holds the caller cannot hand its controllers down to the containers.
	if _, err := os.Stat(cgroupRoot + "/unified"); err != nil && !s.emulated {
		return fmt.Errorf("container nodes need the hybrid cgroup layout (systemd.unified_cgroup_hierarchy=0): %w", err)
	}
	return s.checkPrograms()
}

func (s Shape) checkPrograms() error {
	var missing []string
	packages := s.hostPackages()
	for _, name := range slices.Sorted(maps.Keys(packages)) {
		if _, err := exec.LookPath(packages[name]); err != nil {
			missing = append(missing, name)
		}
	}
	var problems []error
	if len(missing) > 0 {
		problems = append(problems, fmt.Errorf("missing Debian packages: apt-get install %s", strings.Join(missing, " ")))
	}
	if _, err := exec.LookPath("micromamba"); err != nil {
		problems = append(problems, errors.New("micromamba is not on PATH"))
	}
	return errors.Join(problems...)
}
