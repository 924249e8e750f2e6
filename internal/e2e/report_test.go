package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestTheReportNamesBackupsThatHoldTheEarlierFiles(t *testing.T) {
	t.Parallel()
	c, state := rehearse(t, "tour"), t.TempDir()
	fstab := "# <script>alert(1)</script>\n/var/swapfile swap swap defaults 0 0\n"
	c.write(node01, "/etc/fstab", fstab)
	c.upgrade("--state-dir", state, "--limit", node01).exits(0)

	markdown := nodelift(t, "report", "--state-dir", state).exits(0).says("| 3.9, Ready | 3.10, Ready | done |", "+#/var/swapfile").stdout
	backups := regexp.MustCompile(`/var/lib/nodelift/backups/[^ ,]+`).FindAllString(markdown, -1)
	if len(backups) < 2 || c.read(node01, backups[0]) != fstab {
		t.Fatalf("the first of the backups %q is not the earlier fstab", backups)
	}
	for _, backup := range backups {
		_, err := os.Stat(c.Path(node01, backup))
		c.must(err)
	}

	page := filepath.Join(t.TempDir(), "report.html")
	nodelift(t, "report", "--state-dir", state, "--html", page).exits(0)
	if text, _ := os.ReadFile(page); !strings.Contains(string(text), "&lt;script&gt;") || strings.Contains(string(text), "<script") {
		t.Errorf("the host's fstab is not text:\n%s", text)
	}
	nodelift(t, "report", "--state-dir", state, "--html", filepath.Join(page, "x")).exits(2).says("--html")
}
