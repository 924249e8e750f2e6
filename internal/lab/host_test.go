package lab

import (
	"os"
	"strings"
	"testing"
)

func TestBareHostIsToldToInstallThePackageList(t *testing.T) {
	list, err := os.ReadFile("packages.txt")
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", t.TempDir())
	want := "missing Debian packages: apt-get install " + strings.Join(strings.Fields(string(list)), " ") +
		"\nmicromamba is not on PATH"
	if err := checkPrograms(); err == nil || err.Error() != want {
		t.Errorf("got %v\nwant %s", err, want)
	}
}
