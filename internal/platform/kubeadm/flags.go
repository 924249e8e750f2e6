package kubeadm

import (
	"regexp"
	"strings"

	"nodelift/internal/facts"
)

const kubeadmFlags = "/var/lib/kubelet/kubeadm-flags.env"

// flagFiles are the kubelet's environment files, weakest first. Its unit is weaker still.
var flagFiles = []string{kubeadmFlags, "/etc/default/kubelet", "/etc/sysconfig/kubelet"}

var staticPods = []string{"etcd", apiServer, controllerManager, scheduler}

func manifestOf(pod string) string { return manifests + "/" + pod + ".yaml" }

// flag is a command-line flag, without its dashes.
type flag struct{ name, value string }

// A flag's value follows = or a space, and may be quoted.
var flagSyntax = regexp.MustCompile(`--([a-z][a-z0-9-]*)(?:(?:=|[ \t]+)["']?([^\s"';-][^\s"';]*))?`)

func parseFlags(text string) (flags []flag) {
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(strings.TrimSpace(line), "#") {
			for _, match := range flagSyntax.FindAllStringSubmatch(line, -1) {
				flags = append(flags, flag{match[1], match[2]})
			}
		}
	}
	return flags
}

// flagsIn returns the last value of each flag in the named answers.
func flagsIn(m *facts.Machine, answers ...string) map[string]string {
	flags := map[string]string{}
	for _, name := range answers {
		for _, f := range parseFlags(m.Answers[name].Text) {
			flags[f.name] = f.value
		}
	}
	return flags
}

// kubeletFlags returns the flags that the kubelet will get at its next start.
func kubeletFlags(m *facts.Machine) map[string]string {
	return flagsIn(m, append([]string{kubesprayFlags, "flags"}, flagFiles...)...)
}
