package actions

import (
	"context"
	"errors"
	"fmt"

	"nodelift/internal/host"
	"nodelift/internal/wait"
)

// crashLoop is the number of failed starts that make a loop. One alone may be a runtime that was not up yet.
const crashLoop = 2

// serviceWatch follows the node's service after a restart, for the length of one wait.
type serviceWatch struct {
	approver
	latest  host.Unit
	crashed map[host.Process]bool
}

func (n *Node) watchService(report wait.Reporter) *serviceWatch {
	return &serviceWatch{approver: approver{Node: n, report: report, seen: map[string]bool{}}, crashed: map[host.Process]bool{}}
}

func (w *serviceWatch) isNew(unit host.Unit) bool {
	return unit.Process != w.restarted.process && !unit.Started.IsZero()
}

// observe returns the service's state, or an error once it can no longer come up.
// It also approves the certificates that the service is waiting for.
func (w *serviceWatch) observe(ctx context.Context) (host.Unit, error) {
	unit, err := w.Host.Unit(ctx, w.Layout.Unit)
	if err != nil {
		return unit, err
	}
	w.latest = unit
	// A signal is no crash: OpenShift's sync pod kills the kubelet to make it load a new file.
	if w.isNew(unit) && !unit.Running && (unit.Result == "exit-code" || unit.Result == "core-dump") && !w.crashed[unit.Process] {
		w.crashed[unit.Process] = true
		w.report.Note(fmt.Sprintf("%s exited with status %s", w.Layout.Unit, unit.ExitStatus))
	}
	switch {
	case len(w.crashed) >= crashLoop:
		return unit, w.withLog(ctx, fmt.Errorf("%s is in a crash loop, exiting with status %s", w.Layout.Unit, unit.ExitStatus))
	case unit.ActiveState == "failed" && w.isNew(unit):
		return unit, w.withLog(ctx, fmt.Errorf("%s has failed (%s), and systemd will not start it again", w.Layout.Unit, unit.Result))
	}
	return unit, w.approvePending(ctx)
}

// explain adds the service's state and log to a wait that ran out of time.
func (w *serviceWatch) explain(ctx context.Context, err error) error {
	if _, timedOut := errors.AsType[*wait.TimeoutError](err); !timedOut || !w.latest.Loaded {
		return err
	}
	return w.withLog(ctx, fmt.Errorf("%w; %s is %s", err, w.Layout.Unit, w.latest.State()))
}

func (w *serviceWatch) withLog(ctx context.Context, failure error) error {
	log, err := w.Host.Output(ctx, host.UnitLogProbe(w.Layout.Unit)+" --since "+host.Quote("@"+w.restarted.hostClock))
	if err != nil {
		return fmt.Errorf("%w. Its log cannot be read: %s", failure, err.Error())
	}
	if line := host.FatalLine(log); line != "" {
		return fmt.Errorf("%w. Its log says:\n%s", failure, line)
	}
	return fmt.Errorf("%w. It has logged nothing since its restart", failure)
}
