package preflight

import (
	"fmt"
	"slices"
	"strings"

	"nodelift/internal/facts"
	"nodelift/internal/finding"
)

// Recheck compares a host after a script or a reboot with how preflight found it, and returns what keeps it out of service.
func (in *Input) Recheck(before, now *facts.Host) (faults []string) {
	m := now.Machine
	if goes, why := in.SwapGoes(now); goes && !m.Swap.Off() {
		faults = append(faults, strings.TrimSpace("swap is back. "+why+"\n"+m.Swap.Describe()))
	}
	if was, is := before.Machine.Kubelet.Installed, m.Kubelet.Installed; was != is {
		faults = append(faults, fmt.Sprintf("the installed kubelet was %s and is now %q, and a roll changes no version; install %[1]s again, and hold it", was, is))
	}
	if m.BootID != before.Machine.BootID && m.Unit.Started.IsZero() && m.Answers.Line("unit-enabled") == "disabled" {
		faults = append(faults, in.Layout.Unit+" does not start at boot: systemctl enable --now "+in.Layout.Unit)
	}
	for _, f := range slices.Concat(in.label("disk", "", checkDisk(in, now)), in.label("clock", "", checkClock(in, now)), in.label("certificates", "", checkCertificates(in, now))) {
		if f.Severity == finding.Blocker {
			faults = append(faults, strings.TrimSpace(f.Summary+"\n"+f.Evidence))
		}
	}
	return faults
}
