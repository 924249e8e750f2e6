package inventory_test

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
)

// writeLarge writes an INI inventory with a line and three variables for each
// host, in groups of a hundred under one parent that has five more.
func writeLarge(b *testing.B, hosts int) string {
	file, err := os.Create(filepath.Join(b.TempDir(), "hosts"))
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	out := bufio.NewWriter(file)
	fmt.Fprint(out, "[nodes:vars]\nansible_user=deploy\nansible_become=true\nrelease=3.11\nansible_password=sample-password\nlabels={'tier': 'app'}\n")
	for i := range hosts {
		if i%100 == 0 {
			fmt.Fprintf(out, "[rack%d]\n[nodes:children]\nrack%[1]d\n[rack%[1]d]\n", i/100)
		}
		fmt.Fprintf(out, "node%06d.example.com ansible_host=10.%d.%d.%d slot=%d zone=\"zone %d\"\n", i, i>>16, i>>8&255, i&255, i%100, i%3)
	}
	if err := out.Flush(); err != nil {
		b.Fatal(err)
	}
	return file.Name()
}

// BenchmarkSideBySide times whole processes, start-up included.
func BenchmarkSideBySide(b *testing.B) {
	nodelift := filepath.Join(b.TempDir(), "nodelift")
	if output, err := exec.Command("go", "build", "-o", nodelift, "nodelift/cmd/nodelift").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output)
	}
	for _, hosts := range []int{1_000, 10_000, 100_000} {
		path := writeLarge(b, hosts)
		b.Run(fmt.Sprint("nodelift/", hosts), func(b *testing.B) { measure(b, nodelift, "inventory", "-o", "json", "-i", path) })
		if hosts <= 10_000 {
			b.Run(fmt.Sprint("ansible/", hosts), func(b *testing.B) { measure(b, "ansible-inventory", "--list", "-i", path) })
		}
	}
}

func measure(b *testing.B, program string, args ...string) {
	if _, err := exec.LookPath(program); err != nil {
		b.Skip(err)
	}
	var peak float64
	for b.Loop() {
		cmd := exec.Command(program, args...)
		cmd.Env = append(os.Environ(), "LC_ALL=C.UTF-8", "ANSIBLE_INVENTORY_UNPARSED_FAILED=1")
		if err := cmd.Run(); err != nil {
			b.Fatal(err)
		}
		peak = max(peak, float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024)
	}
	if runtime.GOOS == "darwin" { // counts bytes, where Linux counts KiB
		peak /= 1024
	}
	b.ReportMetric(peak, "peak-MiB")
}
