package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"nodelift/internal/event"
	"nodelift/internal/finding"
)

const (
	balancer = "lb.example.com"
	master   = "master1.example.com"
	infra    = "infra1.example.com"
	node1    = "node1.example.com"
	node2    = "node2.example.com"
	tokyo    = "東京ノード.example.com"

	crashLoop = "origin-node is crash-looping: 3 restarts in 14s. Its log ends:\n" +
		"F0314 02:31:40.512 server.go:233] failed to run Kubelet: Running with swap on is not supported, please disable swap!"
)

var (
	checks      = []string{"ssh", "node", "version", "swap", "disk", "packages", "node-config", "drain"}
	manyChecks  = append(slices.Clone(checks), "eviction", "memory-pressure", "scheduler-policy", "capacity", "certificates", "clock", "etcd", "version-skew")
	workers     = []string{infra, node1, node2, tokyo}
	workerSteps = []string{"cordon", "drain", "swap-off", "stop", "packages", "bootstrap", "start", "config-wait", "restart", "ready", "uncordon", "workloads"}

	swapOn = finding.Finding{
		Check: "swap", Severity: finding.Planned, Host: node2, Summary: "swap is on, and the 3.10 kubelet refuses it",
		Evidence: "/proc/swaps:\n/var/swapfile\tfile\t2097148\t0\t-1", Remedy: "The upgrade turns it off while the node is drained.",
	}
	lowDisk = finding.Finding{Check: "disk", Severity: finding.Warning, Host: tokyo, Summary: "/var has 2.1 GiB free", Evidence: "/var/ログ holds 31 GiB"}
	barePod = finding.Finding{
		Check: "drain", Severity: finding.Blocker, Host: node1, Summary: "a drain would lose 1 pod",
		Evidence: "shop/debug has no controller, so nothing would recreate it",
		Remedy:   "Move the pod, or give consent to losing it with the flag --delete-unmanaged-pods=shop/debug",
	}
	unchecked = finding.Finding{Check: "packages", Severity: finding.Warning, Host: infra, Summary: "not checked: yum is locked", Unchecked: true}
	inverted  = finding.Finding{
		Check: "eviction", Severity: finding.Warning, Host: node2, Summary: "a soft eviction threshold is not above the hard one, so it never acts",
		Evidence: "memory.available: soft 100Mi, hard 1Gi", Remedy: "Swap the two.", Fixable: true,
		Memory: &finding.Memory{Capacity: 16 << 30, Reserved: 2 << 30, Allocatable: 13 << 30, Soft: 100 << 20, Hard: 1 << 30, Used: 9 << 30},
	}
	pathOK = finding.Finding{Check: "path", Severity: finding.OK, Summary: "3.9 to 3.10 is one hop"}
)

func scriptedRun(from string) *event.Run {
	return &event.Run{
		ID: "20260314-023000", Operation: "upgrade", Cluster: master, Platform: "OpenShift", From: from, To: "3.10", Checks: checks,
		Hosts: []event.Host{
			{Name: balancer, Role: "lb"}, {Name: master, Role: "control-plane,etcd", IsNode: true}, {Name: infra, Role: "infra", IsNode: true},
			{Name: node1, Role: "compute", IsNode: true}, {Name: node2, Role: "compute", IsNode: true}, {Name: tokyo, Role: "compute", IsNode: true},
		},
	}
}

func scriptedStep(id, host string) event.Step {
	step := event.Step{ID: id, What: "Do " + id + " on " + cmp.Or(host, "each host"), Why: "The next step needs it."}
	switch id {
	case "drain":
		step.What, step.Why = "Evict the pods of "+host+", within their disruption budgets", "Nothing should run on a node while its packages and its container runtime change."
	case "swap-off":
		step.What, step.Why = "Turn swap off, now and across reboots", "The 3.10 kubelet does not start with swap on."
		step.Diff = "--- /etc/fstab\n+++ /etc/fstab\n@@ -1,2 +1,2 @@\n UUID=0b8e7d0c-5a4f-4c59-9d53-2f4f6f0a1c11\t/\txfs\tdefaults,noatime,inode64\t0 0\n" +
			"-/var/swapfile swap swap defaults 0 0\n+#/var/swapfile swap swap defaults 0 0\n"
	}
	return step
}

func stepsOf(host string) (ids []string) {
	for _, id := range workerSteps {
		if id != "swap-off" || host == node2 {
			ids = append(ids, id)
		}
	}
	return ids
}

func scriptedPlan(hosts []string) *event.Plan {
	prepare, upgrade := event.Phase{Name: "prepare", Order: "all at once"}, event.Phase{Name: "workers", Order: "one at a time"}
	for _, host := range hosts {
		prepare.Jobs = append(prepare.Jobs, event.Job{Host: host, Steps: []event.Step{scriptedStep("download", host)}})
		job := event.Job{Host: host}
		for _, id := range stepsOf(host) {
			job.Steps = append(job.Steps, scriptedStep(id, host))
		}
		upgrade.Jobs = append(upgrade.Jobs, job)
	}
	return &event.Plan{Notes: []string{"The control plane is at 3.10 already."}, Phases: []event.Phase{prepare, upgrade}}
}

// findingsOf passes every check but those of the problems.
func findingsOf(host string, problems ...finding.Finding) (all []finding.Finding) {
	for _, check := range checks {
		f := finding.Finding{Check: check, Severity: finding.OK, Host: host, Summary: "as it should be"}
		for _, problem := range problems {
			if problem.Host == host && problem.Check == check {
				f = problem
			}
		}
		all = append(all, f)
	}
	for _, problem := range problems {
		if problem.Host == host && !slices.Contains(checks, problem.Check) {
			all = append(all, problem)
		}
	}
	return all
}

func nodeStatus(host, version string, ready, cordoned bool) event.Event {
	return event.Event{Type: event.NodeStatus, Host: host, Node: &event.Node{Name: host, Version: version, Ready: ready, Cordoned: cordoned}}
}

// Each of the following brings a new session to one moment of the same upgrade.

func (s *session) startingWith(checks []string) {
	run := scriptedRun("")
	run.Checks = checks
	s.emit(event.Event{Type: event.RunStarted, Run: run}, event.Event{Type: event.PreflightStarted})
}

func (s *session) starting() { s.startingWith(checks) }

func (s *session) checkingMuch() {
	s.startingWith(manyChecks)
	for _, host := range workers {
		s.emit(event.Event{Type: event.HostChecked, Host: host, Findings: findingsOf(host, swapOn, lowDisk, barePod, unchecked)})
	}
}

func (s *session) checking() {
	s.starting()
	s.pass(time.Second)
	s.emit(
		event.Event{Type: event.HostChecked, Host: master, Findings: findingsOf(master)},
		event.Event{Type: event.HostChecked, Host: node2, Findings: findingsOf(node2, swapOn)[:5]},
		nodeStatus(master, "3.10", true, false),
	)
}

func (s *session) askingSecret() {
	s.starting()
	s.ask(event.AskSecret, "", "", "Passphrase for ~/.ssh/id_ed25519:")
}

func (s *session) askingHostKey() {
	s.checking()
	s.ask(event.AskHostKey, node1, "", node1+" is not in known_hosts.\nED25519 SHA256:47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU\nTrust it?")
}

func (s *session) checked(problems ...finding.Finding) {
	s.checking()
	findings := []finding.Finding{pathOK}
	for _, host := range scriptedRun("").Hosts {
		findings = append(findings, findingsOf(host.Name, problems...)...)
	}
	for _, host := range workers {
		s.emit(nodeStatus(host, "3.9", true, false))
	}
	s.emit(
		event.Event{Type: event.PreflightDone, Run: scriptedRun("3.9"), Findings: findings},
		event.Event{Type: event.Planned, Plan: scriptedPlan(workers)},
	)
}

func (s *session) blocked() {
	s.checked(swapOn, lowDisk, barePod, unchecked)
	s.offer(event.AskBlocked, "Mend the blocker, then check again.", event.Options{CanLeaveOut: true, CanFix: true, Losses: 1})
}

func (s *session) ready() {
	s.checked(swapOn, lowDisk)
	s.ask(event.AskPlan, "", "", "Upgrade 4 hosts from 3.9 to 3.10?")
}

func (s *session) choosing() {
	s.checked(inverted)
	s.offer(event.AskPlan, "Go ahead with this plan?", event.Options{CanLeaveOut: true, CanFix: true, Targets: []string{"3.10", "3.11"}, Target: "3.10"})
}

func (s *session) previewingFix() {
	s.choosing()
	run, edit := scriptedRun("3.9"), scriptedStep("swap-off", node2)
	run.Operation = "fix"
	s.emit(
		event.Event{Type: event.Answered}, event.Event{Type: event.PreflightStarted},
		event.Event{Type: event.PreflightDone, Run: run, Findings: findingsOf(node2, swapOn)},
		event.Event{Type: event.Planned, Plan: &event.Plan{Phases: []event.Phase{{Name: "workers", Order: "one at a time", Jobs: []event.Job{{Host: node2, Steps: []event.Step{edit}}}}}}},
	)
	s.offer(event.AskPlan, "Apply this fix?", event.Options{Aside: true})
}

func (s *session) askingLoss() {
	s.blocked()
	s.emit(event.Event{Type: event.Answered})
	s.ask(event.AskLoss, "", "", "1 of 2: may the drain destroy this?\nshop/cache-1 has data in its emptyDir \"tmp\"\nshop/cache-2 has data in its emptyDir \"tmp\"")
}

func (s *session) readingPlan() {
	s.ready()
	s.keys("tab")
}

func (s *session) readingDiff() {
	s.readingPlan()
	for page := 0; page < 5 && !strings.Contains(s.text(), "+#/var/swapfile"); page++ {
		s.keys("pgdown")
	}
}

func (s *session) proposingDownload() {
	s.ready()
	s.emit(event.Event{Type: event.Answered}, event.Event{Type: event.PhaseStarted, Message: "prepare"})
	s.ask(event.AskStep, "", "download", "")
}

func (s *session) runSteps(host string, ids ...string) {
	for _, id := range ids {
		s.emit(event.Event{Type: event.StepStarted, Host: host, Step: id})
		s.pass(2 * time.Second)
		s.emit(event.Event{Type: event.StepDone, Host: host, Step: id})
	}
}

func (s *session) proposingDrain() {
	s.proposingDownload()
	s.emit(event.Event{Type: event.Answered}, event.Event{Type: event.StepSkipped, Host: infra, Step: "download"})
	for _, host := range workers[1:] {
		s.runSteps(host, "download")
	}
	s.emit(event.Event{Type: event.PhaseStarted, Message: "workers"})
	s.emit(event.Event{Type: event.HostStarted, Host: infra}, nodeStatus(infra, "3.9", true, true))
	s.runSteps(infra, stepsOf(infra)...)
	s.emit(nodeStatus(infra, "3.10", true, false), event.Event{Type: event.HostDone, Host: infra}, event.Event{Type: event.HostStarted, Host: node1})
	s.runSteps(node1, "cordon")
	s.emit(nodeStatus(node1, "3.9", true, true))
	s.ask(event.AskStep, node1, "drain", "")
}

func (s *session) waiting() {
	s.proposingDrain()
	s.emit(event.Event{Type: event.Answered})
	s.runSteps(node1, "drain", "stop", "packages", "bootstrap", "start")
	s.emit(
		event.Event{Type: event.CommandRan, Host: node1, Step: "start", Command: &event.Command{
			Script: "systemctl daemon-reload\nsystemctl start origin-node", Output: "Warning: origin-node.service changed on disk.\n",
		}},
		nodeStatus(node1, "3.9", false, true),
		event.Event{Type: event.StepStarted, Host: node1, Step: "config-wait"},
		event.Event{Type: event.Note, Host: node1, Step: "config-wait", Message: "Approved the certificate request csr-8x2kq."},
		event.Event{Type: event.StepWaiting, Host: node1, Step: "config-wait", Message: "the file is still that of 3.9", Wait: &event.Wait{
			For: "the sync pod to write node-config.yaml", Since: s.clock, Deadline: s.clock.Add(10 * time.Minute),
		}},
	)
	s.pass(75 * time.Second)
}

func (s *session) draining() {
	pods := []event.Pod{
		{Ref: "shop/db-0", State: "shop/db-0 is held by the disruption budget shop/db (2 healthy, 2 needed)"},
		{Ref: "shop/web-2", State: "shop/web-2 stays until web-9 is Ready (Pending)"},
		{Ref: "shop/web-3", State: "shop/web-3 stays until web-9 is Ready (Pending)"},
		{Ref: "shop/web-1", State: "shop/web-1 is stopping", Stopping: true},
		{Ref: "batch/job-1", State: "batch/job-1 is stopping (finalizers: example.com/hold)", Stopping: true},
	}
	s.proposingDrain()
	s.emit(
		event.Event{Type: event.Answered},
		event.Event{Type: event.StepStarted, Host: node1, Step: "drain"},
		event.Event{Type: event.Note, Host: node1, Step: "drain", Message: "evicted shop/web-1"},
		event.Event{Type: event.Note, Host: node2, Message: "waits for its zone"},
		event.Event{Type: event.PodsChanged, Host: node1, Step: "drain", Pods: pods},
		event.Event{Type: event.StepWaiting, Host: node1, Step: "drain", Message: pods[0].State + " and 4 more", Wait: &event.Wait{
			For: "the pods to leave", Since: s.clock, Deadline: s.clock.Add(10 * time.Minute),
		}},
	)
	s.pass(5 * time.Second)
}

func (s *session) prints(from, to int) {
	var output strings.Builder
	for i := from; i <= to; i++ {
		fmt.Fprintf(&output, "Updating: package %d.\n", i)
	}
	s.emit(event.Command{Running: true, Output: output.String()}.Event(node1, "packages"))
}

func (s *session) installing() {
	s.proposingDrain()
	s.emit(event.Event{Type: event.Answered})
	s.runSteps(node1, "drain", "stop")
	s.emit(
		event.Event{Type: event.StepStarted, Host: node1, Step: "packages"},
		event.Command{Running: true, Script: "yum install -y origin-node"}.Event(node1, "packages"),
		event.Event{Type: event.StepWaiting, Host: node1, Step: "packages", Message: "Updating: package 40.", Wait: &event.Wait{
			For: "the install to end", Since: s.clock, Deadline: s.clock.Add(30 * time.Minute),
		}},
	)
	s.prints(1, 40)
	s.pass(9 * time.Second)
}

func (s *session) planningHops() {
	s.ready()
	plan := scriptedPlan(workers)
	plan.Later = []string{"3.11", "3.12"}
	s.emit(event.Event{Type: event.Planned, Plan: plan})
	s.keys("tab")
}

func (s *session) endedWell() {
	s.proposingDrain()
	s.emit(event.Event{Type: event.Answered})
	recaps := []event.Recap{{Host: master, State: event.HostUnchanged, Version: "3.10"}}
	for _, host := range workers {
		s.runSteps(host, stepsOf(host)...)
		s.emit(nodeStatus(host, "3.10", true, false), event.Event{Type: event.HostDone, Host: host})
		recaps = append(recaps, event.Recap{Host: host, State: event.HostFinished, Version: "3.10", Took: 22 * time.Second})
	}
	s.emit(event.Event{Type: event.RunFinished, Message: "Upgraded 4 nodes to 3.10.", Outcome: &event.Outcome{
		Result: event.Succeeded, Changed: true, Journal: "~/.local/state/nodelift/20260314-023000", Hosts: recaps,
	}})
}

func (s *session) failing(message string) {
	s.waiting()
	s.emit(event.Event{Type: event.StepFailed, Host: node1, Step: "config-wait", Message: message})
	s.ask(event.AskFailure, node1, "config-wait", "No further node is touched.")
}

func (s *session) failed() { s.failing(crashLoop) }

func (s *session) windingDown() {
	s.waiting()
	s.emit(event.Event{Type: event.Stopping})
}

func (s *session) endedBadly() {
	s.failed()
	s.emit(event.Event{Type: event.RunFinished, Message: "1 of 4 hosts is upgraded. " + node1 + " is cordoned and not Ready.", Outcome: &event.Outcome{
		Result: event.Failed, Changed: true, Next: "Mend the cause and run the same command again.", Journal: "~/.local/state/nodelift/20260314-023000",
		Hosts: []event.Recap{
			{Host: master, State: event.HostUnchanged, Version: "3.10"},
			{Host: infra, State: event.HostFinished, Version: "3.10", Took: 22 * time.Second},
			{Host: node1, State: event.HostFailed, Version: "3.9", Took: 87 * time.Second, Detail: strings.Split(crashLoop, " Its")[0]},
			{Host: node2, State: event.HostNotStarted, Version: "3.9"},
			{Host: tokyo, State: event.HostNotStarted, Version: "3.9"},
		},
	}})
}

// moments are the screens worth looking at, by the names of their golden files.
var moments = map[string]func(*session){
	"starting":       (*session).starting,
	"many-checks":    (*session).checkingMuch,
	"secret":         (*session).askingSecret,
	"host-key":       (*session).askingHostKey,
	"blocked":        (*session).blocked,
	"details":        func(s *session) { s.blocked(); s.keys("enter") },
	"help":           func(s *session) { s.blocked(); s.keys("?") },
	"ready":          (*session).ready,
	"plan":           (*session).readingPlan,
	"plan-diff":      (*session).readingDiff,
	"step-all-hosts": (*session).proposingDownload,
	"step":           (*session).proposingDrain,
	"confirm":        func(s *session) { s.proposingDrain(); s.keys("a") },
	"wait":           (*session).waiting,
	"failure":        (*session).failed,
	"stopping":       (*session).windingDown,
	"by-check":       func(s *session) { s.blocked(); s.keys("v") },
	"search":         func(s *session) { s.blocked(); s.keys("/", "swap") },
	"filter":         func(s *session) { s.blocked(); s.keys("o") },
	"memory":         func(s *session) { s.choosing(); s.keys("enter") },
	"choices":        func(s *session) { s.choosing(); s.keys("l", "t") },
	"plan-hosts":     func(s *session) { s.choosing(); s.keys("tab", "l", "down", "l", "down") },
	"fix":            (*session).previewingFix,
	"loss":           (*session).askingLoss,
	"plan-hops":      (*session).planningHops,
	"drain":          (*session).draining,
	"pods":           func(s *session) { s.draining(); s.keys("enter") },
	"output":         (*session).installing,
	"commands":       func(s *session) { s.waiting(); s.keys("enter") },
	"timeline":       func(s *session) { s.failed(); s.keys("tab") },
	"attached":       func(s *session) { s.model = newModel(nil, nil); s.resize(s.size[0], s.size[1]); s.proposingDrain() },
	"done":           (*session).endedWell,
	"end":            (*session).endedBadly,
}
