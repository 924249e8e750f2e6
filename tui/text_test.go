package tui

import (
	"slices"
	"strings"
	"testing"

	"nodelift/internal/event"
	"nodelift/internal/words"
)

func TestWrapKeepsEveryCharacterWithinTheWidth(t *testing.T) {
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), "") }
	for _, text := range []string{crashLoop, barePod.Remedy, swapOn.Evidence, strings.Repeat("東京 ノードé", 20), strings.Repeat("x", 300), "a\n" + spaces(90) + "b"} {
		for width := 10; width < 130; width++ {
			lines := words.Wrap(text, width)
			if squeeze(strings.Join(lines, "")) != squeeze(text) || slices.ContainsFunc(lines, func(line string) bool { return widthOf(line) > width }) {
				t.Fatalf("at width %d: %q", width, lines)
			}
		}
	}
}

func TestWrapKeepsAFlagWhole(t *testing.T) {
	const flag = "--delete-unmanaged-pods=shop/debug"
	for width := len(flag); width < 100; width++ {
		if lines := words.Wrap(barePod.Remedy, width); !strings.HasSuffix(last(lines), flag) {
			t.Errorf("at width %d: %q", width, lines)
		}
	}
}

func TestShortenedNamesStayDistinct(t *testing.T) {
	for _, c := range []struct{ names, want []string }{
		{[]string{"a.example.com", "b.example.com"}, []string{"a.example.com", "b.example.com"}},
		{[]string{"node1.east.example.com", "node1.west.example.com"}, []string{"node1.east", "node1.west"}},
		{[]string{"node1.east.example.com", "localhost"}, []string{"node1.…ple.com", "localhost"}},
		{[]string{"prod-openshift-node-001", "prod-openshift-node-002"}, []string{"prod-o…ode-001", "prod-o…ode-002"}},
		{[]string{"192.168.100.101", "192.168.101.101"}, []string{"192.16…100.101", "192.16…101.101"}},
		{[]string{"東京東京東京東京ノード"}, []string{"東京東…ノード"}},
	} {
		var hosts []event.Host
		for _, name := range c.names {
			hosts = append(hosts, event.Host{Name: name})
		}
		columns := measureHosts(hosts).within(14)
		for i, name := range c.names {
			if got := columns.shorten(name); got != c.want[i] {
				t.Errorf("%s became %s, want %s", name, got, c.want[i])
			}
		}
	}
}
