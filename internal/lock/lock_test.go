package lock

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strconv"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"nodelift/internal/kube"
)

// server keeps one ConfigMap, and has a clock that is a day behind this machine's.
type server struct {
	mu     sync.Mutex
	stored *corev1.ConfigMap
	writes int
	ahead  time.Duration
	away   bool
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	w.Header().Set("Date", time.Now().Add(s.ahead-24*time.Hour).UTC().Format(http.TimeFormat))
	var sent corev1.ConfigMap
	_ = json.NewDecoder(r.Body).Decode(&sent)
	switch {
	case s.away:
		w.WriteHeader(http.StatusServiceUnavailable)
	case r.URL.Path == "/version":
		fmt.Fprint(w, `{"gitVersion": "v1.6.1"}`)
	case r.Method == http.MethodDelete:
		s.stored = nil
	case s.stored == nil && r.Method != http.MethodPost:
		w.WriteHeader(http.StatusNotFound)
	case r.Method == http.MethodGet:
		_ = json.NewEncoder(w).Encode(s.stored)
	case s.stored != nil && sent.ResourceVersion != s.stored.ResourceVersion:
		w.WriteHeader(http.StatusConflict)
	default:
		s.writes++
		sent.ResourceVersion, s.stored = strconv.Itoa(s.writes), &sent
	}
}

func (s *server) change(edit func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit()
}

func start(t *testing.T) (*server, func(run string) *Lock) {
	s := &server{}
	web := httptest.NewServer(s)
	t.Cleanup(web.Close)
	return s, func(run string) *Lock {
		api, err := kube.Connect(t.Context(), &rest.Config{Host: web.URL})
		if err != nil {
			t.Fatal(err)
		}
		return New(api, run)
	}
}

func holder(err error) string {
	if held, ok := errors.AsType[*HeldError](err); ok {
		return held.Run
	}
	return fmt.Sprint(err)
}

func TestOfManyRunsExactlyOneGetsTheLock(t *testing.T) {
	_, claim := start(t)
	results := make([]error, 20)
	var racing sync.WaitGroup
	for i := range results {
		l := claim(strconv.Itoa(i))
		racing.Go(func() { results[i] = l.Hold(t.Context()) })
	}
	racing.Wait()
	seen := map[string]int{}
	for _, err := range results {
		seen[holder(err)]++
	}
	if len(seen) != 2 || seen["<nil>"] != 1 {
		t.Errorf("the runs saw %v", seen)
	}
}

func TestTheLockExpiresByTheServersClockAndItsOldHolderThenLetsGo(t *testing.T) {
	s, claim := start(t)
	first, second := claim("first"), claim("second")
	if err := first.Hold(t.Context()); err != nil {
		t.Fatal(err)
	}
	s.change(func() { s.ahead = Expiry / 2 })
	if got := holder(second.Hold(t.Context())); got != "first" {
		t.Fatalf("before the expiry: %s", got)
	}
	s.change(func() { s.ahead = Expiry + 3*time.Second })
	if err := second.Hold(t.Context()); err != nil {
		t.Fatalf("after the expiry: %v", err)
	}

	first.renewed = time.Time{} // as long has passed for it
	if got := holder(first.Keep(t.Context())); got != "second" {
		t.Errorf("the old holder saw %s", got)
	}
	if first.Release(t.Context()); holder(first.Peek(t.Context())) != "second" {
		t.Error("the old holder freed the new one's lock")
	}
}

func TestAnAbsentAPIDoesNotLoseTheLock(t *testing.T) {
	s, claim := start(t)
	l := claim("only")
	_ = l.Hold(t.Context())
	l.renewed = time.Time{}
	s.change(func() { s.away, s.ahead = true, 2*time.Minute })
	if err := l.Hold(t.Context()); !kube.HasStatus(err, http.StatusServiceUnavailable) {
		t.Errorf("while the API is away: %v", err)
	}
	s.change(func() { s.away = false })
	if err := l.Hold(t.Context()); err != nil || holder(claim("other").Peek(t.Context())) != "only" {
		t.Errorf("once it is back: %v", err)
	}
}

func TestOnlyADeadHolderOnThisMachineIsReplacedAtOnce(t *testing.T) {
	dead := exec.Command("true")
	if err := dead.Run(); err != nil {
		t.Fatal(err)
	}
	for other, want := range map[string]string{"": "<nil>", "machine": "first", "pid-space": "first"} {
		s, claim := start(t)
		_ = claim("first").Hold(t.Context())
		s.change(func() {
			maps.Copy(s.stored.Data, map[string]string{"pid": strconv.Itoa(dead.Process.Pid), other: "elsewhere"})
		})
		if got := holder(claim("second").Hold(t.Context())); got != want {
			t.Errorf("with another %q: %s, want %s", other, got, want)
		}
	}
}
