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

// hostPackages names one telling program of each Debian package in packages.txt.
var hostPackages = map[string]string{
	"apt-utils":       "apt-ftparchive",
	"e2fsprogs":       "mke2fs",
	"iproute2":        "ip",
	"mmdebstrap":      "mmdebstrap",
	"mount":           "mount",
	"openssh-client":  "ssh",
	"qemu-system-x86": qemu,
	"qemu-utils":      "qemu-img",
	"util-linux":      "unshare",
}

func checkHost() error {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" || os.Geteuid() != 0 {
		return errors.New("the lab needs root on x86-64 Linux")
	}
	return checkPrograms()
}

func checkPrograms() error {
	var missing []string
	for _, name := range slices.Sorted(maps.Keys(hostPackages)) {
		if _, err := exec.LookPath(hostPackages[name]); err != nil {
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
