package inventory_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"nodelift/inventory"
)

const samples = "../testdata/inventories/"

type files map[string]string

// enter makes a new working directory that holds the files. Scripts are executable.
func (f files) enter(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	for path, content := range f {
		mode := os.FileMode(0o600)
		if strings.HasPrefix(content, "#!") {
			mode = 0o700
		}
		check(t, os.MkdirAll(filepath.Dir(path), 0o700))
		check(t, os.WriteFile(path, []byte(content), mode))
	}
}

// load reads the file named hosts, unless opts names other sources.
func (f files) load(t *testing.T, opts inventory.Options) *inventory.Inventory {
	t.Helper()
	f.enter(t)
	if opts.Sources == nil {
		opts.Sources = []string{"hosts"}
	}
	return mustLoad(t, opts)
}

func mustLoad(t *testing.T, opts inventory.Options) *inventory.Inventory {
	t.Helper()
	inv, err := inventory.Load(t.Context(), opts)
	check(t, err)
	return inv
}

func fromText(t *testing.T, text string) *inventory.Inventory {
	t.Helper()
	return files{"hosts": text}.load(t, inventory.Options{})
}

func sources(paths ...string) inventory.Options { return inventory.Options{Sources: paths} }

func variable(t *testing.T, h *inventory.Host, name string) inventory.Value {
	t.Helper()
	value, err := h.Var(name)
	check(t, err)
	return value
}

func wantTexts(t *testing.T, h *inventory.Host, want map[string]string) {
	t.Helper()
	got := map[string]string{}
	for name := range want {
		got[name] = variable(t, h, name).Text()
	}
	equal(t, want, got)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

// wantError also fails if the error gives away the word that these tests use as a secret.
func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got error %v, want %q", err, want)
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func listing(t *testing.T, inv *inventory.Inventory, hosts []*inventory.Host, showSecrets bool) (decoded map[string]any) {
	t.Helper()
	var out bytes.Buffer
	if err := inv.WriteJSON(&out, hosts, showSecrets); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(out.Bytes(), &decoded); err != nil {
		t.Fatalf("%v in\n%s", err, &out)
	}
	return decoded
}

func names(hosts []*inventory.Host) string {
	list := make([]string, len(hosts))
	for i, h := range hosts {
		list[i] = h.Name
	}
	return strings.Join(list, ",")
}
