package lab

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"
)

func sources(name, content string) fstest.MapFS {
	return fstest.MapFS{name: {Data: []byte(content)}}
}

func TestCacheRebuildsOnlyAfterAChange(t *testing.T) {
	root := t.TempDir()
	for _, step := range []struct {
		name    string
		sources fstest.MapFS
		inputs  string
		builds  bool
	}{
		{"first use", sources("dir/a", "1"), "x", true},
		{"nothing changed", sources("dir/a", "1"), "x", false},
		{"content changed", sources("dir/a", "2"), "x", true},
		{"file renamed", sources("dir/b", "2"), "x", true},
		{"input changed", sources("dir/b", "2"), "y", true},
	} {
		built := false
		dir, err := cached(root, "disk", step.sources, step.inputs, func(dir string) error {
			built = true
			return os.WriteFile(filepath.Join(dir, "result"), nil, 0o600)
		})
		if err != nil || built != step.builds {
			t.Fatalf("%s: built = %t, error = %v; want built = %t", step.name, built, err, step.builds)
		}
		results, _ := filepath.Glob(filepath.Join(root, "*", "result"))
		if len(results) != 1 || filepath.Dir(results[0]) != dir {
			t.Errorf("%s: the cache holds %q, want only the result in %s", step.name, results, dir)
		}
	}
}

func TestUnfinishedBuildNeverCountsAsCached(t *testing.T) {
	root, tree := t.TempDir(), sources("a", "1")
	failure := errors.New("interrupted")
	afterKill := t.TempDir()
	_, err := cached(root, "disk", tree, "", func(dir string) error {
		// A copy taken now is what a killed process would leave.
		return errors.Join(os.WriteFile(filepath.Join(dir, "half"), nil, 0o600), os.CopyFS(afterKill, os.DirFS(root)), failure)
	})
	if !errors.Is(err, failure) {
		t.Fatalf("error = %v, want the build's", err)
	}
	for name, root := range map[string]string{"failed": root, "killed": afterKill} {
		built := false
		_, err := cached(root, "disk", tree, "", func(string) error { built = true; return nil })
		halves, _ := filepath.Glob(filepath.Join(root, "*", "half"))
		if err != nil || !built || len(halves) > 0 {
			t.Errorf("after a %s build: built = %t, error = %v, left over = %q", name, built, err, halves)
		}
	}
}
