// Command lab starts, stops and reaches the test cluster described in docs/lab.md.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"nodelift/internal/lab"
)

const usage = `usage: go run ./internal/lab/cmd/lab COMMAND

  up               build what is missing, then reset the emulated guests to the saved Ready cluster
  up quick         form the same cluster of containers, which run at native speed
  up ha            form a cluster of three control planes, also of containers
  down             stop the guests and delete the namespace; the cache stays
  ssh NODE [CMD]   run a command or a shell as root on a node
  kubectl ARGS     run kubectl as the cluster's administrator
  exec CMD [ARGS]  run a program inside the lab's network namespace`

var errUsage = errors.New(usage)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := dispatch(ctx, os.Args[1:])
	stop()
	if errors.Is(err, errUsage) {
		fmt.Fprintln(os.Stderr, usage)
		os.Exit(2)
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "lab:", err)
		os.Exit(1)
	}
}

func dispatch(ctx context.Context, args []string) error {
	if len(args) == 0 {
		return errUsage
	}
	switch verb, args := args[0], args[1:]; {
	case verb == "up" && len(args) == 0:
		return up(ctx, lab.Standard)
	case verb == "up" && len(args) == 1 && args[0] == "ha":
		return up(ctx, lab.HighlyAvailable)
	case verb == "up" && len(args) == 1 && args[0] == "quick":
		return up(ctx, lab.Quick)
	case verb == "down" && len(args) == 0:
		return lab.Down(ctx, os.Stderr)
	case verb == "ssh" && len(args) > 0:
		return become(func(l *lab.Lab) (*exec.Cmd, error) { return l.SSHCommand(ctx, args[0], args[1:]...) })
	case verb == "kubectl":
		return become(func(l *lab.Lab) (*exec.Cmd, error) { return l.KubectlCommand(ctx, args...), nil })
	case verb == "exec" && len(args) > 0:
		return become(func(l *lab.Lab) (*exec.Cmd, error) { return l.Command(ctx, args[0], args[1:]...), nil })
	}
	return errUsage
}

func up(ctx context.Context, shape lab.Shape) error {
	l, err := lab.Up(ctx, os.Stderr, shape)
	if err != nil {
		return err
	}
	fmt.Printf(`Kubernetes %[1]s is running; %[2]s and %[3]s are ready to install.

  inventory   %[4]s
  kubeconfig  %[5]s

The guests can be reached only from the lab's namespace. To run nodelift there:

  go build ./cmd/nodelift
  go run ./internal/lab/cmd/lab exec ./nodelift -i %[4]s
`, lab.FromVersion, lab.NextVersion, lab.LastVersion, l.Inventory(), l.Kubeconfig())
	return nil
}

// become replaces this process with the command, which so gets the terminal, the signals and the exit status.
func become(prepare func(*lab.Lab) (*exec.Cmd, error)) error {
	l, err := lab.Attach()
	if err != nil {
		return err
	}
	cmd, err := prepare(l)
	if err != nil {
		return err
	}
	if cmd.Err != nil {
		return cmd.Err
	}
	return syscall.Exec(cmd.Path, cmd.Args, cmd.Environ())
}
