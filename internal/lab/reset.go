package lab

import (
	"context"
	"fmt"
	"time"
)

// reset wakes a copy of the saved cluster.
func (l *Lab) reset(ctx context.Context, diskDir, savedDir string) error {
	l.report("waking the saved cluster")
	if err := l.prepareRun(ctx, diskDir); err != nil {
		return err
	}
	if err := run(command(ctx, "cp", "--recursive", "--reflink=auto", savedDir+"/.", l.runDir())); err != nil {
		return err
	}
	if err := l.writeInventory(); err != nil {
		return err
	}
	woken := time.Now()
	err := eachNode(ctx, l.nodes, func(ctx context.Context, n node) error {
		return l.startGuest(ctx, n, diskDir, "-loadvm", snapshot, "-S")
	})
	if err != nil {
		return err
	}
	// They go on together, as they stopped.
	err = eachNode(ctx, l.nodes, func(ctx context.Context, n node) error {
		if err := l.monitor(ctx, n, "cont"); err != nil {
			return err
		}
		return waitFor(ctx, patience, "the clock to be set", func(ctx context.Context) error { return l.setClock(ctx, n) })
	})
	if err != nil {
		return err
	}
	if err := l.waitLeases(ctx, woken); err != nil {
		return err
	}
	if err := l.waitHealthy(ctx); err != nil {
		return err
	}
	l.report("the cluster is Ready")
	return nil
}

// setClock brings a guest from the moment it was saved to the present. The time is sent only when the guest asks
// for it, since logging in can take seconds.
func (l *Lab) setClock(ctx context.Context, n node) error {
	cmd, err := l.SSHCommand(ctx, n.Name, `echo && read -r now && date --set="@$now" >/dev/null`)
	if err != nil {
		return err
	}
	answer, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	question, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	if _, err := question.Read(make([]byte, 1)); err == nil {
		fmt.Fprintf(answer, "%.3f\n", float64(time.Now().UnixMilli())/1000)
	}
	return cmd.Wait()
}

// waitLeases waits to hear from every kubelet: until then, Ready is only what was saved.
func (l *Lab) waitLeases(ctx context.Context, since time.Time) error {
	return waitFor(ctx, patience, "the kubelets to renew their leases", func(ctx context.Context) error {
		renewals, err := l.get(ctx, "leases", "--namespace=kube-node-lease", eachItem(`{.spec.renewTime}`))
		if err != nil {
			return err
		}
		fresh := 0
		for _, renewal := range renewals {
			if at, err := time.Parse(time.RFC3339, renewal); err == nil && at.After(since) {
				fresh++
			}
		}
		if fresh < len(l.nodes) {
			return fmt.Errorf("last renewed at %q", renewals)
		}
		return nil
	})
}
