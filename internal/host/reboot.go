package host

import (
	"strings"

	"nodelift/internal/version"
)

// BootIDFile changes with every boot.
const BootIDFile = "/proc/sys/kernel/random/boot_id"

// BootIDProbe prints it.
const BootIDProbe = "cat " + BootIDFile

const rebootFlag = "/var/run/reboot-required"

// RebootProbes print the boot id, and what WhyReboot reads.
func RebootProbes() Probes {
	return Probes{
		"boot-id":          BootIDProbe,
		"flag":             "[ -e " + rebootFlag + " ]",
		"needs-restarting": "needs-restarting -r >/dev/null; echo $?",
		"running-kernel":   Cat("/proc/sys/kernel/osrelease"),
		"kernels":          "ls /boot",
	}
}

// WhyReboot returns the host's reason to reboot, or "". Kernels are compared too,
// as a plain Debian sets no flag, and a minimal RPM host has no needs-restarting.
func WhyReboot(answers Answers) string {
	running, newest := answers.Line("running-kernel"), ""
	for name := range strings.FieldsSeq(answers["kernels"].Text) {
		kernel, found := strings.CutPrefix(name, "vmlinuz-")
		if found && strings.Contains(kernel, ".") && !strings.Contains(kernel, "rescue") && version.CompareBuilds(kernel, newest) > 0 {
			newest = kernel
		}
	}
	switch {
	case answers["flag"].OK:
		return rebootFlag + " exists"
	case answers.Line("needs-restarting") == "1":
		return "needs-restarting asks for a reboot"
	case newest != "" && newest != running:
		return "the kernel " + newest + " is installed, and " + running + " is running"
	}
	return ""
}
