package lab

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func TestBareHostIsToldToInstallWhatTheShapeNeeds(t *testing.T) {
	list, err := os.ReadFile("packages.txt")
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", t.TempDir())
	for _, c := range []struct {
		shape  Shape
		spared []string
	}{
		{Standard, []string{"curl", "systemd-container"}},
		{Quick, []string{"curl", "qemu-system-x86", "qemu-utils"}},
		{HighlyAvailable, []string{"qemu-system-x86", "qemu-utils"}},
	} {
		needed := slices.DeleteFunc(strings.Fields(string(list)), func(name string) bool { return slices.Contains(c.spared, name) })
		want := "missing Debian packages: apt-get install " + strings.Join(needed, " ") + "\nmicromamba is not on PATH"
		if err := c.shape.checkPrograms(); err == nil || err.Error() != want {
			t.Errorf("got %v\nwant %s", err, want)
		}
	}
}
