package main

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"nodelift/internal/host"
	"nodelift/internal/practice"
	"nodelift/internal/preflight"
	"nodelift/internal/session"
)

func newDemoCommand(f *flags) *cobra.Command {
	var options practice.Options
	cmd := &cobra.Command{
		Use:     "demo [SCENARIO]",
		Short:   "Rehearse on the built-in practice cluster",
		Long:    "Runs the assistant on a simulated cluster inside this process. Headless, it upgrades without asking.\n\nScenarios:\n" + scenarioList(),
		Example: "  nodelift demo\n  nodelift demo late-config --headless\n  nodelift demo --serve /tmp/practice",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			name := append(args, practice.Scenarios()[0].Name)[0]
			scenario, found := practice.Find(name)
			if !found {
				return fmt.Errorf("there is no scenario %q. These exist:\n%s", name, scenarioList())
			}
			if cmd.Flags().Changed("nodes") && options.Nodes < 1 {
				return errors.New("--nodes must be at least 1")
			}
			options.Seed = rand.Uint64()
			if options.Dir != "" {
				return serve(cmd, scenario, options)
			}
			return f.rehearse(cmd, scenario, options)
		},
	}
	for _, scenario := range practice.Scenarios() {
		cmd.ValidArgs = append(cmd.ValidArgs, cobra.CompletionWithDesc(scenario.Name, scenario.Description))
	}
	f.addTarget(cmd)
	f.addRun(cmd)
	cmd.Flags().StringVar(&options.Dir, "serve", "", "only serve the cluster, with its inventory and files in this `directory`")
	cmd.Flags().IntVar(&options.Nodes, "nodes", 0, "number of compute nodes (default the scenario's)")
	return cmd
}

func scenarioList() string {
	var lines []string
	for _, scenario := range practice.Scenarios() {
		lines = append(lines, fmt.Sprintf("  %-13s %s", scenario.Name, scenario.Description))
	}
	return strings.Join(lines, "\n")
}

func serve(cmd *cobra.Command, scenario practice.Scenario, options practice.Options) error {
	ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	cluster, err := practice.Start(scenario, options)
	if err != nil {
		return err
	}
	fmt.Printf("ready: try nodelift -i %s --to %s\n", host.Quote(cluster.Inventory()), scenario.Target)
	<-ctx.Done()
	return cluster.Close()
}

// rehearse points the ordinary upgrade at a practice cluster's inventory.
func (f *flags) rehearse(cmd *cobra.Command, scenario practice.Scenario, options practice.Options) (err error) {
	if options.Dir, err = os.MkdirTemp("", "nodelift-demo-"); err != nil {
		return err
	}
	defer os.RemoveAll(options.Dir)
	cluster, err := practice.Start(scenario, options)
	if err != nil {
		return err
	}
	defer cluster.Close()
	f.sources, f.to = []string{cluster.Inventory()}, cmp.Or(f.to, scenario.Target)
	if err := f.readInventory(cmd, nil); err != nil {
		return err
	}
	f.yes = f.yes || !f.showsUI()
	return f.run(cmd, session.Apply, preflight.Upgrade)
}
