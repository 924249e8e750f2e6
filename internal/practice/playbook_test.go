package practice_test

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"nodelift/internal/practice"
)

const (
	playbooks  = "/usr/share/ansible/openshift-ansible/playbooks/"
	policyFile = "/etc/origin/master/scheduler.json"
)

func playbookCommand(minor, name string) string {
	return "ansible-playbook -i /etc/ansible/hosts " + playbooks + "byo/openshift-cluster/upgrades/v" + strings.ReplaceAll(minor, ".", "_") + "/" + name + ".yml"
}

// play runs a command on the playbook host, and checks its exit status.
func (r rig) play(status int, command string) string {
	r.Helper()
	out, err := r.Type(r.Context(), master1, command+" 2>&1; echo exit $?")
	if r.check(err); !strings.HasSuffix(out, fmt.Sprintln("exit", status)) {
		r.Fatalf("%s should exit %d:\n%s", command, status, out)
	}
	return out
}

func (r rig) masterJournal(unit string) string {
	return r.sh(master1, "journalctl -o cat -u "+unit)
}

func TestSwapStrandsAMasterOnTheWayThrough38(t *testing.T) {
	t.Parallel()
	stranded := func(r rig) {
		r.contains(r.masterJournal(service), "failed to run Kubelet: Running with swap on is not supported", "status=255")
		r.contains(r.sh(master1, "rpm -q "+service), "-3.8.")
		node := r.Node(master1)
		if r.ready(master1) != corev1.ConditionUnknown || !node.Spec.Unschedulable || !strings.HasPrefix(node.Status.NodeInfo.KubeletVersion, "v1.7.") {
			r.Errorf("the master should be NotReady and cordoned at 1.7: %+v", node)
		}
		r.expect(http.StatusOK, http.MethodGet, "/healthz", "")
	}
	t.Run("by the playbook", func(t *testing.T) {
		r := quick(t, scenario("swap"))
		r.contains(r.play(2, playbookCommand("3.9", "upgrade_control_plane")),
			"Task:     openshift_node : Wait for node to be ready", "Message:  Failed without returning a message.")
		stranded(r)
	})
	t.Run("as a scenario", func(t *testing.T) { stranded(quick(t, scenario("stranded"))) })
	t.Run("not with swap off", func(t *testing.T) {
		r := quick(t, scenario("swap"))
		r.play(0, playbookCommand("3.9", "upgrade_control_plane")+" -e openshift_disable_swap=true")
		r.contains(r.sh(master1, "cat /etc/fstab"), "\n#/var/swapfile")
		r.contains(r.Node(master1).Status.NodeInfo.KubeletVersion, "v1.9.")
		r.unharmed()
	})
}

func TestTheOldPredicateCrashesTheControllersBehindAHealthyAPI(t *testing.T) {
	t.Parallel()
	const fatal, controllers = "Invalid configuration: Predicate type not found for NoVolumeNodeConflict", "atomic-openshift-master-controllers"
	for name, test := range map[string]struct{ custom, cached, crashes bool }{
		"customised and cached": {true, true, true},
		"customised":            {true, false, true},
		"cached":                {false, true, true},
		"stock":                 {false, false, false},
	} {
		t.Run(name, func(t *testing.T) {
			s := scenario("scheduler")
			s.CustomPolicy, s.CachedVersion = test.custom, test.cached
			r := quick(t, s)
			r.play(0, playbookCommand("3.9", "upgrade_control_plane"))
			r.contains(r.expect(http.StatusOK, http.MethodGet, "/version", ""), "v1.9.")
			if !test.crashes {
				r.contains(r.sh(master1, "cat "+policyFile+"; systemctl is-active "+controllers), "CheckVolumeBinding")
				if log := r.masterJournal(controllers); strings.Contains(log, "status=255") {
					t.Errorf("the controllers crashed:\n%s", log)
				}
				return
			}
			r.await("a crash loop", func() bool { return strings.Count(r.masterJournal(controllers), fatal) > 1 })
			r.contains(r.masterJournal(controllers), "status=255")
			pod := r.podsOf("checkout")[0]
			r.expect(http.StatusOK, http.MethodDelete, podPath(pod), "")
			r.await("the pod to go, and none to take its place", func() bool { return len(r.podsOf("checkout")) == 1 })
		})
	}
}

func TestThePauseHangsInABackgroundJob(t *testing.T) {
	t.Parallel()
	command := playbookCommand("3.9", "upgrade_control_plane") + " -e openshift_disable_swap=true"
	background := func(t *testing.T, line string) (r rig, log func() string) {
		r = quick(t, scenario("swap"))
		must(r.Type(t.Context(), master1, line+" >/tmp/log 2>&1 &"))
		return r, func() string {
			text, _ := os.ReadFile(r.Path(master1, "/tmp/log"))
			return string(text)
		}
	}
	t.Run("on its terminal", func(t *testing.T) {
		r, log := background(t, command)
		r.await("the pause", func() bool { return strings.Contains(log(), "Pausing for 15 seconds") })
		time.Sleep(time.Second) // over 25 times the pause
		if _, after, _ := strings.Cut(log(), practice.PauseTask); strings.Contains(after, "ok: ") {
			t.Errorf("the playbook went on:\n%s", after)
		}
	})
	for name, line := range map[string]string{"in its own session": "setsid " + command, "without input": command + " </dev/null"} {
		t.Run(name, func(t *testing.T) {
			r, log := background(t, line)
			r.await("the playbook's end", func() bool { return strings.Contains(log(), "failed=0") })
		})
	}
}

func TestThePlaybooksAloneGoThroughEveryHop(t *testing.T) {
	t.Parallel()
	for name, origin := range map[string]bool{"enterprise": false, "origin": true} {
		t.Run(name, func(t *testing.T) {
			r := quick(t, practice.Scenario{
				Target: "3.6", MasterVersion: "3.6", WorkerVersion: "3.6", OlderPatch: true, Origin: origin,
				Masters: 1, Compute: 3, Containerized: []string{node01}, Atomic: []string{node02},
			})
			for _, minor := range []string{"3.6", "3.7", "3.9", "3.10", "3.11"} {
				r.check(r.EnableRepository(minor))
				r.check(r.SetVariable("openshift_release", minor))
				if minor == "3.10" {
					r.contains(r.play(2, playbookCommand(minor, "upgrade_control_plane")), `\"node-config-master\" not found`)
					r.play(0, "ansible-playbook "+playbooks+"openshift-master/openshift_node_group.yml")
				}
				r.contains(r.play(2, playbookCommand(minor, "upgrade_nodes")), "must be upgraded to "+minor)
				r.play(0, playbookCommand(minor, "upgrade_control_plane"))
				r.play(0, playbookCommand(minor, "upgrade_nodes"))
				r.contains(r.expect(http.StatusOK, http.MethodGet, "/version/openshift", ""), `"v`+minor+".")
				for _, host := range r.Hosts("master", "compute") {
					r.contains(r.Node(host).Status.NodeInfo.KubeletVersion, "v1"+minor[1:]+".")
				}
			}
			r.sh(node01, "[ -x /usr/bin/hyperkube ]")
			r.sh(node02, "[ ! -e /usr/bin/hyperkube ]")
			r.unharmed()
		})
	}
}

func TestOneWorkerWithHooksAndAPin(t *testing.T) {
	s := scenario("tour")
	s.OlderPatch, s.Variables = true, []string{"openshift_pkg_version=-3.10.45", "openshift_node_upgrade_hook=/srv/after.yml"}
	r := quick(t, s)
	r.contains(r.play(0, "ansible masters --list-hosts"), "  hosts (3):\n    "+master1+"\n")
	r.play(0, `echo '{"openshift_upgrade_nodes_label": "kubernetes.io/hostname=`+node01+`", "openshift_schedulable": false}' >/tmp/v.json
`+playbookCommand("3.10", "upgrade_nodes")+" -e @/tmp/v.json --limit "+node01+","+node02+",masters,localhost")
	r.contains(r.sh(node01, "rpm -q "+service)+r.sh(node02, "rpm -q "+service), "-3.10.45-", "-3.9.41-")
	if !r.Node(node01).Spec.Unschedulable || !slices.Contains(r.Changes(), node01+": hook openshift_node_upgrade_hook /srv/after.yml") {
		t.Errorf("the node should be cordoned, and its hook run: %q", r.Changes())
	}
	r.unharmed()
}

func TestThePlaybookCanBeHeldAndFailed(t *testing.T) {
	r := quick(t, scenario("blocked-drain"))
	command := playbookCommand("3.11", "upgrade_control_plane")
	r.FailPlaybookOnce(practice.LateTask)
	r.contains(r.play(2, command), "fatal: ["+master1+"]: FAILED! => {")
	r.contains(r.sh(master1, "rpm -q "+service), "-3.11.")

	resume := r.HoldPlaybook("Gathering Facts")
	r.sh(master1, "touch /tmp/log; setsid "+command+" >/tmp/log &")
	r.await("the held task", func() bool { return strings.Contains(r.sh(master1, "tail -n 1 /tmp/log"), "TASK [Gathering Facts]") })
	resume()
	r.await("the playbook's end", func() bool { return strings.Contains(r.sh(master1, "tail -n 1 /tmp/log"), "failed=0") })
	if diff := cmp.Diff([]string{"upgrade_control_plane.yml", "upgrade_control_plane.yml"}, r.PlaybookRuns()); diff != "" {
		t.Error(diff)
	}
	r.unharmed()
}
