package practice_test

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kevinburke/ssh_config"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"nodelift/internal/practice"
	"nodelift/internal/practice/api"
)

func (r rig) dial(host, user string) (*ssh.Client, error) {
	dir := filepath.Dir(r.Inventory())
	config := must(ssh_config.DecodeBytes(must(os.ReadFile(filepath.Join(dir, "ssh_config")))))
	return ssh.Dial("tcp", "127.0.0.1:"+must(config.Get(host, "Port")), &ssh.ClientConfig{
		User:            user,
		Auth:            []ssh.AuthMethod{ssh.PublicKeys(must(ssh.ParsePrivateKey(must(os.ReadFile(filepath.Join(dir, "id_ed25519"))))))},
		HostKeyCallback: must(knownhosts.New(filepath.Join(dir, "known_hosts"))),
	})
}

func run(client *ssh.Client, command, stdin string) (string, error) {
	session := must(client.NewSession())
	defer session.Close()
	session.Stdin = strings.NewReader(stdin)
	out, err := session.CombinedOutput(command)
	return string(out), err
}

func TestScenariosStartHealthy(t *testing.T) {
	t.Parallel()
	hosts := map[string]int{"tour": 6, "swap": 3, "stranded": 3, "late-config": 27, "scheduler": 5, "eviction": 3, "blocked-drain": 3, "kubeadm": 6}
	for _, s := range practice.Scenarios() {
		r := start(t, s, practice.Options{Dir: t.TempDir()})
		if got := strings.Count(string(must(os.ReadFile(r.Inventory()))), "ansible_port="); got != hosts[s.Name] {
			t.Errorf("%s has %d hosts", s.Name, got)
		}
		for _, pod := range r.Pods() {
			if !api.PodReady(&pod) && !api.PodFinished(&pod) {
				t.Errorf("%s: pod %s is %s", s.Name, pod.Name, pod.Status.Phase)
			}
		}
		for host, version := range map[string]string{r.Hosts("master")[0]: cmp.Or(s.StrandedFrom, s.MasterVersion), node01: s.WorkerVersion} {
			info := r.Node(host).Status.NodeInfo
			r.contains(r.sh(host, "cat /etc/machine-id /proc/sys/kernel/random/boot_id"), info.MachineID+"\n"+info.BootID)
			r.contains(info.KubeletVersion+".", "v1"+version[1:]+".")
		}
		if len(r.Changes())+len(r.Violations())+r.PeakUnavailable() > 0 {
			t.Errorf("%s: changes %q, violations %q, peak %d", s.Name, r.Changes(), r.Violations(), r.PeakUnavailable())
		}
	}
}

func TestDirectory(t *testing.T) {
	t.Parallel()
	options := practice.Options{Dir: t.TempDir()}
	r := start(t, scenario("tour"), options)
	_, err := practice.Start(scenario("tour"), options)
	r.contains(fmt.Sprint(err), "already running")
	r.sh(node01, "touch /left-over")
	r.check(r.Close())

	notes := filepath.Join(options.Dir, "notes.txt")
	r.check(os.WriteFile(notes, []byte("mine"), 0o600))
	again := start(t, scenario("tour"), options)
	again.sh(node01, "[ ! -e /left-over ]")
	r.contains(string(must(os.ReadFile(notes))), "mine")

	_, err = practice.Start(scenario("tour"), practice.Options{Dir: filepath.Dir(options.Dir)})
	r.contains(fmt.Sprint(err), "is not empty")
}

func TestSSHNeedsSudoAndTunnelsOnlyToTheAPI(t *testing.T) {
	r := tour(t)
	_, err := r.dial(master1, "root")
	r.contains(fmt.Sprint(err), "unable to authenticate")
	client := must(r.dial(master1, "cloud-user"))
	defer client.Close()

	const read = "cat /etc/origin/master/admin.kubeconfig"
	out, err := run(client, read+"; echo x >>/etc/fstab; swapoff -a; systemctl stop docker", "")
	r.contains(fmt.Sprint(out, err), "Permission denied", "/etc/fstab: permission denied", "Not superuser", "authentication required", "status 1")

	config := must(clientcmd.RESTConfigFromKubeConfig([]byte(must(run(client, "sudo -n sh", read)))))
	config.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		return client.DialContext(ctx, network, address)
	}
	config.Proxy = http.ProxyURL(nil)
	response, err := must(rest.HTTPClientFor(config)).Get(config.Host + "/api/v1/nodes/" + node01)
	r.check(err)
	defer response.Body.Close()
	r.contains(string(must(io.ReadAll(response.Body))), `"kubeletVersion":"v1.9.`)
	r.unharmed()

	_, err = client.Dial("tcp", strings.TrimPrefix(r.server, "https://"))
	if err == nil || !r.violated("refused forwarding") {
		t.Errorf("forwarding to a port of this machine: %v", err)
	}
}

func TestDetachedCommandsOutliveTheConnection(t *testing.T) {
	r := tour(t)
	client := must(r.dial(node01, "cloud-user"))
	must(run(client, "sudo sh", `setsid flock -o /run/lock sh -c 'touch /run/started; until [ -e /run/go ]; do sleep 0.01; done; touch /run/done' </dev/null >/dev/null 2>&1 &`))
	r.SetReachable(node01, false)
	if _, err := r.dial(node01, "cloud-user"); err == nil || client.Wait() == nil {
		t.Error("the host can still be reached")
	}
	r.sh(node01, `until [ -e /run/started ]; do sleep 0.01; done
if flock -n /run/lock true; then exit 1; fi
touch /run/go; flock -w 20 /run/lock true; [ -e /run/done ]`)
	r.SetReachable(node01, true)
	r.check(must(r.dial(node01, "cloud-user")).Close())
}

func BenchmarkStartThousandNodes(b *testing.B) {
	for b.Loop() {
		cluster := must(practice.Start(scenario("tour"), practice.Options{Dir: b.TempDir(), Nodes: 1000}))
		if err := cluster.Close(); err != nil {
			b.Fatal(err)
		}
	}
}
