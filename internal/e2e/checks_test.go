package e2e

import (
	"encoding/xml"
	"os"
	"strings"
	"testing"

	"nodelift/internal/finding"
	"nodelift/internal/preflight"
)

func TestExplainKnowsEveryCheck(t *testing.T) {
	t.Parallel()
	list := nodelift(t, "explain").exits(0)
	for _, check := range preflight.Checks() {
		list.says("  " + check.ID + " ")
	}
	nodelift(t, "explain", "swap").exits(0).says("Looks at", "Why", "To mend", "--ignore-check swap")
	nodelift(t, "explain", "swop").exits(2).says(`no check "swop"`, "swap")
}

func TestJUnitHasACaseForEachCheckOnEachHost(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "tour")
	c.SetReachable(node02, false)
	var report struct {
		Suite struct {
			Failures int `xml:"failures,attr"`
			Cases    []struct {
				Host    string  `xml:"classname,attr"`
				Check   string  `xml:"name,attr"`
				Failure *string `xml:"failure"`
				Skipped *string `xml:"skipped"`
			} `xml:"testcase"`
		} `xml:"testsuite"`
	}
	c.must(xml.Unmarshal([]byte(c.run("check", "-o", "junit").exits(3).stdout), &report))
	if want := len(preflight.Checks()) + 5*len(preflight.HostCheckIDs()); len(report.Suite.Cases) != want || report.Suite.Failures != 1 {
		t.Errorf("%d cases with %d failures, want %d with 1", len(report.Suite.Cases), report.Suite.Failures, want)
	}
	for _, tc := range report.Suite.Cases {
		if away := tc.Host == node02; (tc.Failure != nil) != (away && tc.Check == "ssh") || (tc.Skipped != nil) != (away && tc.Check != "ssh") {
			t.Errorf("%+v", tc)
		}
	}
	c.run("plan", "--to", "3.10", "-o", "junit").exits(2).says("neither text nor json")
}

func TestEtcdIsAskedMemberByMember(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "scheduler")
	c.check().exits(0).finds(finding.OK, "etcd", "", "3 healthy members", "the leader").finds(finding.OK, "api-servers", "", master1+": 3.7")
	c.FillEtcd(true)
	c.check().exits(3).finds(finding.Blocker, "etcd", "", "NOSPACE")
	c.FillEtcd(false)
	c.must(c.StopEtcd(master1))
	c.staysUnchanged(func() { c.upgrade().exits(3).says("etcd lacks " + master1) })
}

func TestDisabledChecksOfTheInventoryDoNotBlock(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "eviction")
	c.write(node01, "/var/ballast", "")
	c.must(os.Truncate(c.Path(node01, "/var/ballast"), 79<<30))
	c.write(master1, "/proc/meminfo", "MemTotal: 8000000 kB\nMemAvailable: 4000000 kB\n")
	c.must(c.SetVariable("oreg_url", "registry.practice.test/openshift3/ose-${component}:v3.10.999"))
	expect := func(r ran, severity finding.Severity) {
		t.Helper()
		r.finds(severity, "disk", node01, "too little space").finds(severity, "requirements", master1, "7.6 GiB").finds(severity, "images", node01, "manifest unknown")
	}
	expect(c.check().exits(3), finding.Blocker)
	c.must(c.SetVariable("openshift_disable_check", "disk_availability, memory_availability,docker_image_availability"))
	expect(c.check(), finding.Warning)
}

func TestWhatARestartWouldMissIsFoundOnTheHost(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "tour")
	c.check().exits(0).finds(finding.OK, "certificates", node01, "The first to end").finds(finding.OK, "clock", node01).
		finds(finding.OK, "images", node01, "ose-pod:v3.10").finds(finding.Warning, "capacity", infra1, "router")
	c.must(os.Remove(c.Path(node01, "/etc/origin/node/server.crt")))
	c.write(node02, "/var/run/yum.pid", "4242")
	c.write(node02, "/proc/4242/comm", "yum-cron\n")
	c.check().exits(3).finds(finding.Blocker, "certificates", node01, "server.crt does not exist").finds(finding.Warning, "packages", node02, "4242 yum-cron")
}

func TestANodeThatTheInventoryLacksIsNamed(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "tour")
	c.check("--limit", node01).finds(finding.OK, "inventory", "")
	content, err := os.ReadFile(c.Inventory())
	c.must(err)
	for line := range strings.Lines(string(content)) {
		if strings.HasPrefix(line, node02) {
			c.replace(c.Inventory(), line, "")
		}
	}
	c.check().exits(0).finds(finding.Warning, "inventory", "", node02)
}

func TestTheExpiryThatThe311PlaybookRefusesIsForeseen(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "blocked-drain")
	c.must(c.SetVariable("openshift_certificate_expiry_warning_days", "36500"))
	c.check().finds(finding.Warning, "certificates", master1, "36500 days", "master.server.crt")
	c.must(c.SetVariable("openshift_certificate_expiry_fail_on_warn", "false"))
	c.check().finds(finding.OK, "certificates", master1)
}
