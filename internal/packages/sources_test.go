package packages

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"nodelift/internal/version"
)

func TestOnlyTheMinorInAURLIsSwitched(t *testing.T) {
	for before, after := range map[string]string{
		"deb [signed-by=/keys/v1.32.gpg] https://pkgs.k8s.io/core:/stable:/v1.32/deb/ /\r\n": "deb [signed-by=/keys/v1.32.gpg] https://pkgs.k8s.io/core:/stable:/v1.33/deb/ /\r\n",
		"Types: deb\nURIs: http://mirror.test/k8s/core%3A/stable%3A/v1.9/deb":                "Types: deb\nURIs: http://mirror.test/k8s/core%3A/stable%3A/v1.33/deb",
		"deb https://mirror.test/kubernetes-new/core/stable/v1.32/deb/ /":                    "deb https://mirror.test/kubernetes-new/core/stable/v1.33/deb/ /",
		"# deb https://pkgs.k8s.io/core:/stable:/v1.31/deb/ /\n":                             "",
		"deb https://pkgs.k8s.io/addons:/cri-o:/stable:/v1.32/deb/ /":                        "",
		"deb https://mirror.test/other/stable/v1.2/ /":                                       "",
	} {
		if after == "" {
			after = before
		}
		if got := SwitchMinor(before, version.Of("1.33.4")); got != after {
			t.Errorf("%q became %q", before, got)
		}
	}
}

func TestNothingIsSwitchedWhereASourceNamesTheTarget(t *testing.T) {
	const old, next = "deb https://k.test/core:/stable:/v1.32/deb/ /\n", "deb https://k.test/core:/stable:/v1.33/deb/ /\n"
	for other, want := range map[string]int{next: 0, "# about it\n" + next: 0, old + "#" + next: 2, strings.Replace(next, "33", "330", 1): 2} {
		if got := ToSwitch([]Source{{"a.list", old}, {"b.list", other}}, version.New(1, 33)); len(got) != want {
			t.Errorf("beside %q: %v", other, got)
		}
	}
}

func TestAPasswordInASourceStaysOnTheHost(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "sources.list"), []byte("deb https://ops:hunter2@k.test/core:/stable:/v1.32/deb/ /\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("sh", "-c", strings.ReplaceAll(SourcesProbe, "/etc/apt/", "./"))
	cmd.Dir = dir
	output, err := cmd.Output()
	if got := ParseSources(string(output)); err != nil || len(got) != 1 || got[0] != (Source{"./sources.list", "deb https://***@k.test/core:/stable:/v1.32/deb/ /\n"}) {
		t.Errorf("%v: %q", err, got)
	}
}
