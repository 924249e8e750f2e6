package playbook

import (
	"testing"
	"testing/synctest"
	"time"

	"nodelift/internal/host"
)

func TestTheFailingTaskIsTheLastOneThatWasNotIgnored(t *testing.T) {
	got := (&reader{}).Failure(host.Answers{"landmarks": {Text: `TASK [early] *****
fatal: [m1]: FAILED! => {"msg": "harmless"}
...ignoring
TASK [openshift_node : Wait for node to be ready] *****
fatal: [m1]: FAILED! => {"msg": "timed out"}
TASK [cleanup] *****
failed: [m2] (item=a) => {}
...ignoring
`}})
	if want := "TASK [openshift_node : Wait for node to be ready]\nfatal: [m1]: FAILED! => {\"msg\": \"timed out\"}"; got != want {
		t.Errorf("%q", got)
	}
	if got := (&reader{}).Failure(host.Answers{"tail": {Text: "ERROR! the playbook could not be found\n"}}); got != "ERROR! the playbook could not be found" {
		t.Errorf("with no failed task: %q", got)
	}
}

func TestLongSilenceIsReportedUntilTheLogGrows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var r reader
		for _, moment := range []struct{ size, want string }{{"10", "TASK [a]"}, {"10", "TASK [a], silent for 3 min"}, {"11", "TASK [a]"}} {
			if got := r.Progress(host.Answers{"size": {Text: moment.size}, "landmarks": {Text: "TASK [a] ***\n"}}); got != moment.want {
				t.Errorf("%q, want %q", got, moment.want)
			}
			time.Sleep(3 * time.Minute)
		}
	})
}
