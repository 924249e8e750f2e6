package e2e

import (
	"fmt"
	"os/exec"
	"testing"

	"nodelift/internal/practice"
)

// BenchmarkPractice times the built program. The cluster is simulated on the same cores,
// so the program's own CPU time says more than the wall time does.
func BenchmarkPractice(b *testing.B) {
	for _, bench := range []struct {
		name  string
		sizes []int
		args  []string
	}{
		{"check-text", []int{21, 100, 1000}, []string{"check"}},
		{"check-json", []int{21, 100, 1000}, []string{"check", "-o", "json"}},
		{"upgrade-text", []int{21, 100}, []string{"upgrade", "--yes"}},
		{"upgrade-json", []int{21, 100}, []string{"upgrade", "--yes", "-o", "json"}},
	} {
		for _, nodes := range bench.sizes {
			b.Run(fmt.Sprintf("%s/%d", bench.name, nodes), func(b *testing.B) {
				for b.Loop() {
					measure(b, nodes, bench.args)
				}
			})
		}
	}
}

func measure(b *testing.B, nodes int, args []string) {
	b.StopTimer()
	defer b.StartTimer()
	scenario, _ := practice.Find("late-config")
	cluster, err := practice.Start(scenario, practice.Options{Dir: b.TempDir(), Nodes: nodes})
	if err != nil {
		b.Fatal(err)
	}
	defer cluster.Close()
	cmd := exec.Command(binary, append([]string{"-i", cluster.Inventory(), "--to", scenario.Target}, args...)...)
	b.StartTimer()
	output, err := cmd.CombinedOutput()
	if b.StopTimer(); err != nil {
		b.Fatalf("%v\n%s", err, output[max(0, len(output)-2000):])
	}
	b.ReportMetric((cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), "cpu-s")
}
