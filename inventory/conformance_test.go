package inventory_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"nodelift/inventory"
)

// The corpus has a directory a case: hosts or hosts.yml, and Ansible's own
// answer as expected.json or expected.error. patterns.tsv holds host patterns.
func corpus(t *testing.T) string {
	dir := os.Getenv("NODELIFT_INVENTORY_CORPUS")
	if dir == "" {
		t.Skip("NODELIFT_INVENTORY_CORPUS is not set")
	}
	return dir
}

func loadCase(t *testing.T, dir string) (*inventory.Inventory, error) {
	sources, _ := filepath.Glob(filepath.Join(dir, "hosts*"))
	passwords, _ := filepath.Glob(filepath.Join(dir, "vault-password.txt"))
	if len(sources) != 1 {
		t.Fatalf("want one inventory in %s, found %q", dir, sources)
	}
	return inventory.Load(t.Context(), inventory.Options{Sources: sources, VaultPasswordFiles: passwords})
}

func TestConformanceOfListings(t *testing.T) {
	answers, _ := filepath.Glob(filepath.Join(corpus(t), "*", "expected.*"))
	if len(answers) == 0 {
		t.Fatal("the corpus is empty")
	}
	for _, answer := range answers {
		dir := filepath.Dir(answer)
		t.Run(filepath.Base(dir), func(t *testing.T) {
			inv, err := loadCase(t, dir)
			if filepath.Ext(answer) == ".error" {
				checkRefusal(t, dir, inv, err)
				return
			}
			if err != nil {
				t.Fatal(err)
			}
			var want map[string]any
			if err := json.Unmarshal([]byte(readFile(t, answer)), &want); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(want, listing(t, inv, nil, true)); diff != "" {
				t.Errorf("-ansible +ours:\n%s", diff)
			}
		})
	}
}

// checkRefusal allows the two kindnesses: a byte order mark, and an undefined child group.
func checkRefusal(t *testing.T, dir string, inv *inventory.Inventory, err error) {
	if err != nil {
		if !strings.HasPrefix(err.Error(), dir) {
			t.Errorf("the error does not name the file: %v", err)
		}
		return
	}
	hasBOM := strings.HasPrefix(readFile(t, filepath.Join(dir, "hosts")), "\uFEFF")
	if !hasBOM && !strings.Contains(strings.Join(inv.Warnings(), "\n"), "no section defines child group") {
		t.Errorf("loaded what Ansible refuses: %s", readFile(t, filepath.Join(dir, "expected.error")))
	}
}

func TestConformanceOfPatterns(t *testing.T) {
	dir := corpus(t)
	rows := strings.Split(strings.TrimRight(readFile(t, filepath.Join(dir, "patterns.tsv")), "\n"), "\n")
	for _, row := range rows[1:] {
		fields := strings.Split(row, "\t")
		t.Run(fields[0]+" "+fields[1], func(t *testing.T) {
			inv, err := loadCase(t, filepath.Join(dir, fields[0]))
			if err != nil {
				t.Fatal(err)
			}
			hosts, err := inv.Select(fields[1])
			if got := names(hosts); got != fields[2] || (err != nil) != (got == "") {
				t.Errorf("got %q, %v; want %q", got, err, fields[2])
			}
		})
	}
}
