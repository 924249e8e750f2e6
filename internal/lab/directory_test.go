package lab

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestSecondOwnerWaitsForTheFirst(t *testing.T) {
	// Not t.TempDir, whose name can be too long for a lab.
	dir, err := os.MkdirTemp("/tmp", "lab")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	t.Setenv("NODELIFT_LAB_DIR", dir)

	synctest.Test(t, func(t *testing.T) {
		first, err := own(t.Context(), io.Discard)
		if err != nil {
			t.Fatal(err)
		}
		impatient, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		var log strings.Builder
		if err := Down(impatient, &log); !errors.Is(err, context.DeadlineExceeded) || !strings.Contains(log.String(), "waiting") {
			t.Fatalf("stopping another's lab: error = %v, log = %q; want it to wait, and say so", err, log.String())
		}
		time.AfterFunc(time.Minute, func() {
			if err := first.Down(); err != nil {
				t.Error(err)
			}
		})
		if err := Down(t.Context(), io.Discard); err != nil {
			t.Fatalf("once the owner is done: %v", err)
		}
	})
}

func TestAwkwardDirectoryIsRefused(t *testing.T) {
	for _, dir := range []string{"/a b", "/a,b", "/a'b", "/" + strings.Repeat("a", 90)} {
		t.Setenv("NODELIFT_LAB_DIR", dir)
		if _, err := directory(); err == nil || !strings.Contains(err.Error(), dir) {
			t.Errorf("%s: error = %v, want a refusal that names it", dir, err)
		}
	}
}
