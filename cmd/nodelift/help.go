package main

import (
	"strings"

	"github.com/spf13/cobra"

	"nodelift/internal/journal"
	"nodelift/internal/preflight"
)

// addGroup adds commands that help lists under one title.
func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
	}
	root.AddCommand(commands...)
}

// addHelp comes last. It adds the commands that describe the others, and what shells complete for their flags.
func addHelp(root *cobra.Command) {
	var waivable []string
	for _, check := range preflight.Checks() {
		if !check.Essential {
			waivable = append(waivable, check.ID)
		}
	}
	for _, cmd := range append([]*cobra.Command{root}, root.Commands()...) {
		complete := func(flag string, values []string) {
			_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)) // not every command has it
		}
		complete("ignore-check", waivable)
		if output := cmd.Flags().Lookup("output"); output != nil {
			complete("output", strings.Split(output.Value.Type(), "|"))
		}
	}

	root.AddCommand(newManCommand())
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	completion.Use, completion.Short, completion.Long = "completion bash|zsh|fish", "Print the completion script for a shell", ""
	completion.Example = "  source <(nodelift completion bash)\n  nodelift completion fish > ~/.config/fish/completions/nodelift.fish"
}

func (f *flags) completeRun(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	dir, _ := f.stateDirectory() // without one there are no runs to offer
	return journal.Runs(dir), cobra.ShellCompDirectiveDefault
}
