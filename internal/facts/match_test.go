package facts

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodelift/inventory"
)

func node(name, address string) *corev1.Node {
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: corev1.NodeStatus{
		Addresses: []corev1.NodeAddress{{Address: address}},
		NodeInfo:  corev1.NodeSystemInfo{MachineID: "machine of " + name, BootID: "boot of " + name},
	}}
}

func hostFrom(t *testing.T, line string, machine Machine) *Host {
	t.Helper()
	file := filepath.Join(t.TempDir(), "hosts")
	if err := os.WriteFile(file, []byte(line), 0o600); err != nil {
		t.Fatal(err)
	}
	inv, err := inventory.Load(t.Context(), inventory.Options{Sources: []string{file}})
	if err != nil {
		t.Fatal(err)
	}
	return &Host{Host: inv.Hosts()[0], Machine: &machine}
}

func TestEachHostIsMatchedToOneNodeOrToNone(t *testing.T) {
	nodes := []*corev1.Node{
		node("worker-0a", "192.0.2.1"), node("ip-10-0-0-5.region.internal", "192.0.2.2"), node("k8s-a", "192.0.2.3"),
		node("node1", "192.0.2.4"), node("db.east.test", "192.0.2.5"), node("db.west.test", "192.0.2.6"),
	}
	for _, tc := range []struct {
		line    string
		machine Machine
		want    string
	}{
		{"alias", Machine{Hostname: "Worker-0A"}, "worker-0a"},
		{"ip-10-0-0-5", Machine{Hostname: "localhost"}, "ip-10-0-0-5.region.internal"},
		{"node1 kube_override_hostname=k8s-a", Machine{Hostname: "node1"}, "k8s-a"},
		{"node1", Machine{Hostname: "node1", Kubelet: Kubelet{NodeName: "k8s-a"}}, "k8s-a"},
		{"alias", Machine{Hostname: "other", Addresses: []string{"172.17.0.1", "192.0.2.6"}}, "db.west.test"},
		{"db.east.test", Machine{Hostname: "db"}, "db.east.test"},
		{"db", Machine{Hostname: "db"}, "more than one Node could be this host: db.east.test, db.west.test"},
		{"stranger", Machine{Hostname: "stranger"}, "no Node has"},
		{"node1", Machine{MachineID: "machine of node1", BootID: "rebooted"}, "node1"},
		{"node1", Machine{MachineID: "another", BootID: "another"}, "the Node node1 is another machine"},
	} {
		h := hostFrom(t, tc.line, tc.machine)
		NewMatcher(nodes).Match(h)
		got := fmt.Sprint(h.NodeErr)
		if h.Node != nil {
			got = h.Node.Name
		}
		if !strings.HasPrefix(got, tc.want) {
			t.Errorf("%s, %+v: %s, want %s", tc.line, tc.machine.Hostname, got, tc.want)
		}
	}

	matcher, first, second := NewMatcher(nodes), hostFrom(t, "node1", Machine{}), hostFrom(t, "twin", Machine{Hostname: "node1"})
	matcher.Match(first)
	if matcher.Match(second); first.Node == nil || second.Node != nil {
		t.Errorf("two hosts for one Node: %v, %v", first.NodeErr, second.NodeErr)
	}
}
