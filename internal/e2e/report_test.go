package e2e

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"os/exec"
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

// The journal is as an early build wrote it, and is never to be rewritten.
func TestAnEarlierJournalStillOpens(t *testing.T) {
	t.Parallel()
	packed, err := os.ReadFile("../../testdata/journals/format-1.jsonl.gz")
	if err != nil {
		t.Fatal(err)
	}
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		t.Fatal(err)
	}
	content, err := io.ReadAll(unpacked)
	journal := filepath.Join(t.TempDir(), "old.jsonl")
	if err = errors.Join(err, os.WriteFile(journal, content, 0o600)); err != nil {
		t.Fatal(err)
	}
	for _, command := range []string{"status", "attach", "report"} {
		nodelift(t, command, journal).exits(0).says("Upgraded 2 nodes to 3.10.181")
	}
	term := onTerminal(t, exec.Command(binary, "attach", journal))
	term.shows("[End]", "3.9 → 3.10 on 2 nodes")
	term.typeKeys("q")
	term.exits(0)
}
