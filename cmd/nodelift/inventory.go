package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"nodelift/internal/event"
	"nodelift/inventory"
)

func newInventoryCommand(f *flags) *cobra.Command {
	var listHosts, showSecrets bool
	cmd := &cobra.Command{
		Use:     "inventory",
		Short:   "Show the inventory as understood: groups, roles, addresses",
		Example: "  nodelift inventory -i hosts\n  nodelift inventory -i hosts --limit 'nodes:!masters' --list-hosts\n  nodelift inventory -i hosts -o json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			inv, selected, err := f.loadInventory(cmd.Context())
			if err != nil {
				return err
			}
			for _, warning := range inv.Warnings() {
				fmt.Fprintln(os.Stderr, "nodelift: warning:", event.Printable(warning))
			}
			out := bufio.NewWriter(os.Stdout)
			switch {
			case listHosts:
				for _, h := range selected {
					fmt.Fprintln(out, event.Printable(h.Name))
				}
			case f.output == jsonOutput && f.limit == "":
				err = inv.WriteJSON(out, nil, showSecrets)
			case f.output == jsonOutput:
				err = inv.WriteJSON(out, selected, showSecrets)
			default:
				err = writeHostTable(out, selected, event.NewScrubber(inv.Secrets()))
			}
			if err != nil {
				return err
			}
			return out.Flush()
		},
	}
	f.addInventory(cmd)
	f.addOutput(cmd)
	cmd.Flags().BoolVar(&listHosts, "list-hosts", false, "print only the selected names, one a line")
	cmd.Flags().BoolVar(&showSecrets, "show-secrets", false, "do not mask secrets in JSON")
	return cmd
}

func writeHostTable(w io.Writer, hosts []*inventory.Host, scrubber *event.Scrubber) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "HOST\tROLE\tADDRESS\tGROUPS")
	for _, h := range hosts {
		connection, err := h.Connection(inventory.ConnectionFlags{})
		if err != nil {
			return err
		}
		groups := slices.DeleteFunc(slices.Clone(h.Groups()), func(group string) bool { return group == "all" })
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", event.Printable(h.Name), h.Roles(), scrubber.Text(address(connection)), event.Printable(cmp.Or(strings.Join(groups, ","), "-")))
	}
	return table.Flush()
}

func address(c inventory.Connection) string {
	if c.Local {
		return "local"
	}
	text := c.Address
	if c.Port != 0 {
		text = net.JoinHostPort(text, strconv.Itoa(c.Port))
	}
	if c.User != "" {
		text = c.User + "@" + text
	}
	return text
}
