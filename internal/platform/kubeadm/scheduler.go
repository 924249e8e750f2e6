package kubeadm

import (
	"fmt"
	"strings"

	"nodelift/internal/facts"
	"nodelift/internal/finding"
	"nodelift/internal/host"
	"nodelift/internal/preflight"
	"nodelift/internal/version"
)

const schedulerGroup = "kubescheduler.config.k8s.io/"

// schedulerConfigProbe looks inside the container first, as the file may have another path on the host.
func schedulerConfigProbe(m *facts.Machine) host.Probes {
	file := flagsIn(m, manifestOf(scheduler))["config"]
	if file == "" {
		return nil
	}
	return host.Probes{"scheduler-config": fmt.Sprintf(`grep -oh '%s[a-z0-9]*' "/proc/$(pidof -s %s)/root"%s %[3]s`, schedulerGroup, scheduler, host.Quote(file))}
}

func (Platform) SchedulerPolicy(in *preflight.Input, h *facts.Host) []finding.Finding {
	file := flagsIn(h.Machine, manifestOf(scheduler))["config"]
	if file == "" {
		return preflight.One(preflight.OK("no scheduler here has a configuration file"))
	}
	first, _, _ := strings.Cut(h.Machine.Answers.Line("scheduler-config"), "\n")
	apiVersion, found := strings.CutPrefix(first, schedulerGroup)
	if !found {
		return preflight.One(preflight.CouldNotLook("the API version of " + file + " cannot be read"))
	}
	for _, r := range upTo(in.Final()) {
		if r.schedulerConfig == apiVersion {
			return preflight.One(preflight.BlockerIf(in.Operation == preflight.Upgrade && in.HasWork(h), "the scheduler would not start: %s is %s, which is removed in %s", file, first, r.version()).
				WithRemedy("Convert it to " + schedulerGroup + oldestSchedulerConfig(in.Final()) + "."))
		}
	}
	return preflight.One(preflight.OK("%s is %s", file, first))
}

func oldestSchedulerConfig(target version.Version) string {
	for _, r := range releases {
		if r.schedulerConfig != "" && target.Before(r.version()) {
			return r.schedulerConfig
		}
	}
	return "v1"
}
