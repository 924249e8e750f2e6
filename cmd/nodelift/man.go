package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// newManCommand writes one page. Cobra's own generator repeats the shared flags on a page for each command, and reflows tables.
func newManCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "man",
		Short:   "Print the manual page, in roff",
		Example: "  nodelift man > ~/.local/share/man/man1/nodelift.1",
		Args:    cobra.NoArgs,
		Run:     func(cmd *cobra.Command, _ []string) { writeManPage(cmd.OutOrStdout(), cmd.Root()) },
	}
}

var roffEscapes = strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "~", `\(ti`, "`", `\(ga`)

// roff makes each line text, and keeps the layout of those that are indented.
func roff(text string) string {
	var lines []string
	for line := range strings.SplitSeq(roffEscapes.Replace(text), "\n") {
		switch {
		case line == "":
			lines = append(lines, ".sp")
		case line[0] == ' ':
			lines = append(lines, ".nf", line, ".fi")
		default:
			lines = append(lines, `\&`+line)
		}
	}
	return strings.Join(lines, "\n")
}

func writeManPage(w io.Writer, root *cobra.Command) {
	fmt.Fprintf(w, ".TH NODELIFT 1 \"\" \"nodelift %s\"\n.nh\n.ad l\n.SH NAME\nnodelift \\- %s\n", root.Version, root.Short)
	fmt.Fprintf(w, ".SH SYNOPSIS\n.B nodelift\n[COMMAND] [OPTIONS]\n.SH DESCRIPTION\n%s\n.PP\n%s\n.SH COMMANDS\n", roff(root.Long), roff(root.Example))
	all := pflag.NewFlagSet("", pflag.ContinueOnError)
	all.AddFlagSet(root.Flags())
	for _, cmd := range slices.DeleteFunc(slices.Clone(root.Commands()), func(c *cobra.Command) bool { return !c.IsAvailableCommand() }) {
		var options []string
		cmd.Flags().VisitAll(func(flag *pflag.Flag) { options = append(options, "--"+flag.Name) })
		all.AddFlagSet(cmd.Flags())
		text := strings.TrimSpace(cmd.Short+".\n\n"+cmd.Long) + "\n\n" + cmd.Example
		if options = slices.DeleteFunc(options, func(option string) bool { return option == "--help" }); len(options) > 0 {
			text += "\n\nOptions: " + strings.Join(options, ", ")
		}
		fmt.Fprintf(w, ".SS %s\n%s\n", roff(cmd.Use), roff(text))
	}
	fmt.Fprintln(w, ".SH OPTIONS")
	all.VisitAll(func(flag *pflag.Flag) { writeManOption(w, flag) })
	fmt.Fprintln(w, ".SH SEE ALSO\n.BR ansible\\-inventory (1),\n.BR ssh_config (5),\nand the pages under /usr/share/doc/nodelift.")
}

func writeManOption(w io.Writer, flag *pflag.Flag) {
	names := "--" + flag.Name
	if flag.Shorthand != "" {
		names = "-" + flag.Shorthand + ", " + names
	}
	value, usage := pflag.UnquoteUsage(flag)
	if value != "" && flag.NoOptDefVal != "" {
		value = "[=" + value + "]"
	} else if value != "" {
		value = " " + value
	}
	if !slices.Contains([]string{"", "0", "false", "[]"}, flag.DefValue) {
		usage += " (default " + flag.DefValue + ")"
	}
	fmt.Fprintf(w, ".TP\n\\fB%s\\fI%s\\fR\n%s\n", roffEscapes.Replace(names), roffEscapes.Replace(value), roff(usage))
}
