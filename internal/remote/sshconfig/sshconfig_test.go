package sshconfig

import (
	"strings"
	"testing"
)

func TestPatternsKnowOnlyStarAndQuestionMark(t *testing.T) {
	for c, want := range map[[2]string]bool{
		{"[a]:22", "[a]:22"}: true, {"[a]:22", "[*]:2?"}: true, {"a", "[a]"}: false, {"a/b", "a*"}: true, {"a/b", "a?b"}: true,
		{"a/b", "a/b"}: true, {`d\u`, `d\u`}: true, {"du", `d\u`}: false, {"ab", "a"}: false, {"", "*"}: true, {"a", "a?"}: false,
	} {
		if got := Match(c[0], c[1:]); got != want {
			t.Errorf("%q against %q: %t", c[0], c[1], got)
		}
	}
}

func FuzzConfig(f *testing.F) {
	f.Add("Host web? !web9 \"db\"\n HostName=%h.Example.COM\n User deploy # why\nMatch final host *.com !user a,b\n ProxyCommand nc \"a b\" %h", "web1")
	f.Add("-o\nProxyJump=a@[::1]:22,b\n-Cp22", "h")
	f.Fuzz(func(t *testing.T, text, host string) {
		var lines []configLine
		for line := range strings.SplitSeq(text, "\n") {
			if d, err := parseDirective(line); err == nil && d.Keyword != "" {
				lines = append(lines, configLine{Directive: d})
			}
		}
		_, _ = ParseCommandLine(strings.Split(text, "\n"))
		var args CommandLine
		args.Add("user", "first")
		if o, err := (Config{lines}).Resolve(host, args); err == nil && o.Get("user") != "first" {
			t.Errorf("a later value won: %q", o["user"])
		}
	})
}
