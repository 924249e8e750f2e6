package actions

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"nodelift/internal/host"
	"nodelift/internal/wait"
)

// CrashLoop is the number of failed starts that make a loop. One alone may be a runtime that was not up yet.
const CrashLoop = 2

// Service is a systemd unit on a host. It remembers its restart, so that nothing old can pass for new.
type Service struct {
	Host host.Host
	Unit string

	replaced host.Process
	// restartedAt is by the host's clock, in seconds since the epoch.
	restartedAt string
}

// Restart does not wait: systemctl's own success would prove nothing, and
// a kubelet may not report as started until its certificate is approved.
func (s *Service) Restart(ctx context.Context, report wait.Reporter) error {
	output, err := s.Host.Change(ctx, report, fmt.Sprintf("date +%%s\n%s\nsystemctl daemon-reload\nsystemctl restart --no-block %s\n", host.UnitProbe(s.Unit), host.Quote(s.Unit)))
	if err != nil {
		return err
	}
	clock, unit, _ := strings.Cut(output, "\n")
	s.replaced, s.restartedAt = host.ParseUnit(unit).Process, clock
	return nil
}

// ServiceWatch follows a service for the length of one wait.
type ServiceWatch struct {
	*Service
	report  wait.Reporter
	latest  host.Unit
	crashed map[host.Process]bool
}

// Watch starts with no crashes counted.
func (s *Service) Watch(report wait.Reporter) *ServiceWatch {
	return &ServiceWatch{Service: s, report: report, crashed: map[host.Process]bool{}}
}

func (w *ServiceWatch) isNew(unit host.Unit) bool {
	return unit.Process != w.replaced && !unit.Started.IsZero()
}

// Observe returns the service's state, and what keeps it from counting as up.
// It fails, quoting the service's log, once the service can no longer come up.
func (w *ServiceWatch) Observe(ctx context.Context) (unit host.Unit, missing string, err error) {
	if unit, err = w.Host.Unit(ctx, w.Unit); err != nil {
		return unit, "", err
	}
	w.latest = unit
	// A signal is no crash: OpenShift's sync pod kills the kubelet to make it load a new file.
	if w.isNew(unit) && !unit.Running && (unit.Result == "exit-code" || unit.Result == "core-dump") && !w.crashed[unit.Process] {
		w.crashed[unit.Process] = true
		w.report.Note(fmt.Sprintf("%s exited with status %s", w.Unit, unit.ExitStatus))
	}
	switch {
	case len(w.crashed) >= CrashLoop:
		err = w.withLog(ctx, fmt.Errorf("%s is in a crash loop, exiting with status %s", w.Unit, unit.ExitStatus))
	case unit.ActiveState == "failed" && w.isNew(unit):
		err = w.withLog(ctx, fmt.Errorf("%s has failed (%s), and systemd will not start it again", w.Unit, unit.Result))
	case !w.isNew(unit) || !unit.Active():
		missing = w.Unit + " is " + unit.State()
	}
	return unit, missing, err
}

// Explain adds the service's state and log to a wait that ran out of time, and passes any other result on.
func (w *ServiceWatch) Explain(ctx context.Context, err error) error {
	if _, timedOut := errors.AsType[*wait.TimeoutError](err); !timedOut || !w.latest.Loaded {
		return err
	}
	return w.withLog(ctx, fmt.Errorf("%w; %s is %s", err, w.Unit, w.latest.State()))
}

func (w *ServiceWatch) withLog(ctx context.Context, failure error) error {
	probe := host.UnitLogProbe(w.Unit)
	if w.restartedAt != "" {
		probe += " --since " + host.Quote("@"+w.restartedAt)
	}
	log, err := w.Host.Output(ctx, probe)
	if err != nil {
		return fmt.Errorf("%w. Its log cannot be read: %s", failure, err.Error())
	}
	if line := host.FatalLine(log); line != "" {
		return fmt.Errorf("%w. Its log says:\n%s", failure, line)
	}
	return fmt.Errorf("%w. It has logged nothing", failure)
}
