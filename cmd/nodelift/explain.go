package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"nodelift/internal/preflight"
	"nodelift/internal/words"
)

const explainWidth = 79

func newExplainCommand() *cobra.Command {
	checks := preflight.Checks()
	var ids []string
	for _, check := range checks {
		ids = append(ids, check.ID)
	}
	return &cobra.Command{
		Use:       "explain [CHECK]",
		Short:     "Say what a check looks at, why, and how to mend it",
		Example:   "  nodelift explain\n  nodelift explain drain",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: ids,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				listChecks(cmd.OutOrStdout(), checks)
				return nil
			}
			i := slices.Index(ids, args[0])
			if i < 0 {
				return fmt.Errorf("there is no check %q; the checks are %s", args[0], strings.Join(ids, ", "))
			}
			explainCheck(cmd.OutOrStdout(), checks[i])
			return nil
		},
	}
}

func listChecks(w io.Writer, checks []preflight.Check) {
	for i, check := range checks {
		if i == 0 || check.PerHost() != checks[i-1].PerHost() {
			fmt.Fprintf(w, "Checks of %s:\n", check.Scope())
		}
		writeHanging(w, 20, "  "+check.ID, check.Looks)
	}
}

func explainCheck(w io.Writer, check preflight.Check) {
	waiver := "--ignore-check " + check.ID + " turns its blockers into warnings."
	if check.Essential {
		waiver = "Not possible, as the plan rests on this check."
	}
	fmt.Fprintf(w, "%s, a check of %s\n\n", check.ID, check.Scope())
	for _, row := range [][2]string{{"Looks at", check.Looks}, {"Why", check.Why}, {"To mend", check.Mend}, {"To ignore", waiver}} {
		writeHanging(w, 11, row[0], row[1])
	}
}

func writeHanging(w io.Writer, indent int, label, text string) {
	for _, line := range words.Wrap(text, explainWidth-indent) {
		fmt.Fprintf(w, "%-*s%s\n", indent, label, line)
		label = ""
	}
}
