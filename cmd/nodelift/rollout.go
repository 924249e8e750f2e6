package main

import "github.com/spf13/pflag"

func (f *flags) addRollout(set *pflag.FlagSet) {
	set.Var(&f.rollout.MaxUnavailable, "max-unavailable", "workers out of service at once; auto takes as many as is safe, up to half (default openshift_upgrade_nodes_serial, else 1)")
	set.Var(&f.rollout.MaxFailures, "max-failures", "go on without this many failed workers, or this share of --max-unavailable (default openshift_upgrade_nodes_max_fail_percentage, else 0)")
	set.Var(&f.rollout.Label, "node-label", "only the workers whose Node has these labels (default openshift_upgrade_nodes_label)")
	set.Var(&f.rollout.Until, "until", "start no node that is not expected to finish by then: 05:30, a date and time, or a duration")
}
