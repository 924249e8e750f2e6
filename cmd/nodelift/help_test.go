package main

import (
	"strings"
	"testing"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

func output(t *testing.T, args ...string) string {
	t.Helper()
	var text strings.Builder
	root := newRootCommand()
	root.SetOut(&text)
	root.SetErr(&text)
	root.SetArgs(args)
	if err := root.Execute(); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestEveryCommandHasExamplesThatItAccepts(t *testing.T) {
	root := newRootCommand()
	for _, cmd := range append(root.Commands(), root) {
		script, err := syntax.NewParser().Parse(strings.NewReader(cmd.Example), cmd.Name())
		if err != nil || !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Fatalf("%s: the examples are %q (%v)", cmd.Name(), cmd.Example, err)
		}
		syntax.Walk(script, func(node syntax.Node) bool {
			call, isCall := node.(*syntax.CallExpr)
			if !isCall || call.Args[0].Lit() != "nodelift" && call.Args[0].Lit() != "nohup" {
				return true
			}
			args, err := expand.Fields(nil, call.Args...)
			if err != nil {
				t.Fatal(err)
			}
			if args[0] == "nohup" {
				args = args[1:]
			}
			found, rest, err := newRootCommand().Find(args[1:])
			if err == nil {
				err = found.ParseFlags(rest)
			}
			if err == nil {
				err = found.ValidateArgs(found.Flags().Args())
			}
			if err != nil {
				t.Errorf("%q: %v", args, err)
			}
			return true
		})
	}
}

func TestTheManualPageHasCommandsAndOptions(t *testing.T) {
	page := output(t, "man")
	for _, want := range []string{"Exit codes", `.SS \&report [RUN]`, `\-\-html upgrade.html`, `\fB\-i, \-\-inventory\fI file`, `\fB\-\-serve`} {
		if strings.Count(page, want) != 1 {
			t.Errorf("the page should have %q once:\n%s", want, page)
		}
	}
}

func TestCompletions(t *testing.T) {
	for line, want := range map[string]string{
		"up": "upgrade", "demo ": "blocked-drain", "check -o ": "junit", "upgrade --ignore-check ": "capacity", "fix ": "eviction",
	} {
		if got := output(t, strings.Split("__complete "+line, " ")...); !strings.Contains(got, want) {
			t.Errorf("%q is not completed to %s:\n%s", line, want, got)
		}
	}
}
