package diagnosis

import (
	"strings"
	"testing"
)

func TestKnownCausesAreRecognisedAndOthersAreNotGuessed(t *testing.T) {
	const noFile = "gave up after 10m0s waiting for the right /etc/origin/node/node-config.yaml: the file does not exist"
	for _, tc := range []struct{ failure, evidence, id, says string }{
		{`"command failed" err="failed to run Kubelet: running with swap on is not supported, please disable swap"`, "", "swap", "swap is on"},
		{"exit status 2", "F0102 Invalid configuration: Predicate type not found for NoVolumeNodeConflict", "scheduler-policy", "names NoVolumeNodeConflict,"},
		{`err="failed to parse kubelet flag: unknown flag: --network-plugin"`, "no space left on device", "unknown-flag", "given --network-plugin,"},
		{"gave up", `Error: invalid argument "BlockVolume=true": unrecognized feature gate: BlockVolume`, "feature-gate", "gate BlockVolume does"},
		{"E: You don't have enough free space in /var/cache/apt/archives/.", "", "full-disk", "full"},
		{"part of the existing bootstrap client certificate in /etc/kubernetes/kubelet.conf is expired", "", "expired-certificate", "expired"},
		{"x509: certificate has expired or is not yet valid", "", "expired-certificate", "clock"},
		{"shop/db-0 is held by the disruption budget shop/db (1 healthy, 2 needed)", "", "budget", "budget shop/db does"},
		{"shop/db-0 is under the disruption budget shop/db, which needs 1 of 1", "", "budget", "budget shop/db does"},
		{"leave: shop/db-0 is stopping, 3 min past its grace period (finalizers: a.test/hold)", "", "finalizer", "pod shop/db-0 is held by its finalizers (a.test/hold)"},
		{noFile, "", "missing-config", "/etc/origin/node/node-config.yaml is missing"},
		{"open /var/lib/kubelet/config.yaml: no such file or directory", "", "missing-config", "/var/lib/kubelet/config.yaml is missing"},
		{noFile, "The certificate request csr-1 is pending.", "pending-request", "csr-1"},
		{"exit status 1", "F0102 something new", "", ""},
	} {
		if d := Of(tc.failure, []string{tc.evidence}); d.ID != tc.id || !strings.Contains(d.Cause, tc.says) || (d.Next == "") != (tc.id == "") {
			t.Errorf("%q with %q: %+v", tc.failure, tc.evidence, d)
		}
	}
}
