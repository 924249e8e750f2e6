package main

import "github.com/spf13/pflag"

func (f *flags) addRollout(set *pflag.FlagSet) {
	set.Var(&f.rollout.MaxUnavailable, "max-unavailable", "workers out of service at once (default openshift_upgrade_nodes_serial, else 1)")
}
