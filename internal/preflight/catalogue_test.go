package preflight

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the tables in docs/checks.md")

func TestTheManualHasTheCatalogue(t *testing.T) {
	const manual, begin, end = "../../docs/checks.md", "<!-- go test ./internal/preflight -update writes these tables -->\n", "<!-- end of the tables -->"
	var tables strings.Builder
	for _, checks := range [][]Check{clusterChecks, hostChecks} {
		fmt.Fprintf(&tables, "\n## Checks of %s\n\n| Check | Looks at | Why | To mend |\n|---|---|---|---|\n", checks[0].Scope())
		for _, c := range checks {
			mark := ""
			if c.Essential {
				mark = ` \*`
			}
			fmt.Fprintf(&tables, "| `%s`%s | %s | %s | %s |\n", c.ID, mark, c.Looks, c.Why, c.Mend)
		}
	}
	content, err := os.ReadFile(manual)
	if err != nil {
		t.Fatal(err)
	}
	head, _, _ := strings.Cut(string(content), begin)
	_, tail, _ := strings.Cut(string(content), end)
	switch want := head + begin + tables.String() + "\n" + end + tail; {
	case *update:
		if err := os.WriteFile(manual, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	case string(content) != want:
		t.Error("docs/checks.md is out of date: go test ./internal/preflight -update")
	}
}
