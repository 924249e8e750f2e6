package host

import (
	"strings"
	"testing"
)

func TestAHostNeedsARebootForAFlagOrANewerKernel(t *testing.T) {
	const running = "6.1.0-9-amd64"
	for name, tc := range map[string]struct {
		answers Answers
		want    string
	}{
		"nothing":                  {Answers{"kernels": {Text: "grub vmlinuz vmlinuz-6.1.0-8-amd64 vmlinuz-" + running + " vmlinuz.old"}, "needs-restarting": {Text: "0"}}, ""},
		"no tool and no /boot":     {Answers{"needs-restarting": {Text: "127"}}, ""},
		"a kernel with no version": {Answers{"kernels": {Text: "vmlinuz-0-rescue-1.2 vmlinuz-linux"}}, ""},
		"the flag":                 {Answers{"flag": {OK: true}}, "reboot-required"},
		"needs-restarting":         {Answers{"needs-restarting": {Text: "1\n"}}, "needs-restarting"},
		"a newer kernel":           {Answers{"kernels": {Text: "vmlinuz-" + running + "\nvmlinuz-6.1.0-10-amd64\n"}}, "6.1.0-10-amd64 is installed"},
	} {
		tc.answers["running-kernel"] = Answer{Text: running + "\n"}
		if got := WhyReboot(tc.answers); !strings.Contains(got, tc.want) || (got == "") != (tc.want == "") {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}

func TestAnErratumIsNewerThanTheKernelThatItMends(t *testing.T) {
	const first, erratum, latest = "3.10.0-1160.el7.x86_64", "3.10.0-1160.2.1.el7.x86_64", "3.10.0-1160.119.1.el7.x86_64"
	kernels := Answer{Text: "vmlinuz-" + erratum + "\nvmlinuz-" + latest + "\nvmlinuz-" + first + "\n"}
	for running, reboots := range map[string]bool{first: true, erratum: true, latest: false} {
		if got := WhyReboot(Answers{"kernels": kernels, "running-kernel": {Text: running}}); (got != "") != reboots {
			t.Errorf("running %s: %q", running, got)
		}
	}
}
