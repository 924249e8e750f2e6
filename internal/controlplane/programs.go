//go:build components

package controlplane

import (
	"errors"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

const etcdVersion = "3.4.16"

// install returns the directory that holds the programs of a conda-forge package, and fetches it the first time.
func install(t *testing.T, name, version string) string {
	t.Helper()
	cache, err := os.UserCacheDir()
	must(t, err)
	root := filepath.Join(cache, "nodelift-components")
	dir := filepath.Join(root, name+"-"+version)
	if _, err := os.Stat(dir); err != nil {
		must(t, os.MkdirAll(root, 0o700))
		partial, err := os.MkdirTemp(root, "partial-")
		must(t, err)
		defer os.RemoveAll(partial)
		prefix := filepath.Join(partial, "prefix")
		// The programs need no library but glibc, hence --no-deps.
		fetch := exec.CommandContext(t.Context(), "micromamba", "create", "--yes", "--quiet", "--no-deps",
			"--prefix", prefix, "--override-channels", "--channel", "conda-forge", name+"="+version)
		if output, err := fetch.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", fetch, err, output)
		}
		if err := os.Rename(prefix, dir); !os.IsExist(err) { // another test may have got there first
			must(t, err)
		}
	}
	return filepath.Join(dir, "bin")
}

// Process is a program that runs until the test ends, unless it dies.
type Process struct {
	// Exited is closed when the program has ended.
	Exited chan struct{}
	cmd    *exec.Cmd
	log    string
}

func start(t *testing.T, program string, args ...string) *Process {
	t.Helper()
	p := &Process{Exited: make(chan struct{}), cmd: exec.Command(program, args...), log: filepath.Join(t.TempDir(), "log")}
	log, err := os.Create(p.log)
	must(t, err)
	defer log.Close()
	p.cmd.Stdout, p.cmd.Stderr = log, log
	p.cmd.Env = []string{} // no proxy, and no kubeconfig but its own
	must(t, p.cmd.Start())
	go func() {
		_ = p.cmd.Wait() // ExitCode has the result
		close(p.Exited)
	}()
	t.Cleanup(func() {
		_ = p.cmd.Process.Kill() // it may have died
		<-p.Exited
		if t.Failed() {
			t.Logf("the last of %s:\n%s", filepath.Base(program), p.Tail(5))
		}
	})
	return p
}

// awaitLog waits for a line by which the program shows that it is serving, so that no request goes to another
// that took its port.
func (p *Process) awaitLog(t *testing.T, text string) {
	t.Helper()
	Await(t, p.cmd.Path, func() bool {
		select {
		case <-p.Exited:
			t.Fatalf("%s exited with %d", p.cmd.Path, p.ExitCode())
		default:
		}
		log, _ := os.ReadFile(p.log)
		return strings.Contains(string(log), text)
	})
}

// ExitCode is known once Exited is closed.
func (p *Process) ExitCode() int { return p.cmd.ProcessState.ExitCode() }

// Tail returns the last lines of the program's output.
func (p *Process) Tail(count int) string {
	log, _ := os.ReadFile(p.log)
	lines := strings.Split(strings.TrimSpace(string(log)), "\n")
	return strings.Join(lines[max(0, len(lines)-count):], "\n")
}

// freePorts returns loopback ports that were free a moment ago. They lie below the range from which the kernel
// picks, where any outgoing connection could take them.
func freePorts(t *testing.T, count int) (ports []string) {
	t.Helper()
	for port := 20000 + rand.IntN(10000); len(ports) < count; port++ {
		listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port))
		if !errors.Is(err, syscall.EADDRINUSE) {
			must(t, err)
			must(t, listener.Close())
			ports = append(ports, strconv.Itoa(port))
		}
	}
	return ports
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
