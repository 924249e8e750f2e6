package main

import (
	"time"

	"github.com/spf13/pflag"

	"nodelift/internal/hook"
)

func (f *flags) addHooks(set *pflag.FlagSet) {
	f.settings.Hooks = hook.Hooks{Commands: map[hook.Point]string{}, GateTimeout: 30 * time.Minute}
	for point, usage := range map[hook.Point]string{
		hook.BeforeDrain:    "that must pass before each node is drained",
		hook.BeforeUncordon: "that must pass before each node is uncordoned",
		hook.AfterNode:      "to run when a node is back in service",
		hook.OnFailure:      "to run when a step fails",
		hook.AtEnd:          "to run when the work has ended, well or not",
	} {
		set.Func("hook-"+string(point), "local shell `command` "+usage, func(command string) error {
			f.settings.Hooks.Commands[point] = command
			return nil
		})
	}
	set.Var((*span)(&f.settings.Hooks.GateTimeout), "hook-timeout", "deadline for a hook that must pass")
}
