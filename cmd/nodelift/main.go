// Command nodelift upgrades OpenShift 3.x and kubeadm clusters over SSH, from their Ansible inventory.
package main

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"

	"nodelift/internal/event"
	"nodelift/internal/terminal/quietstart"
)

const (
	exitFailed     = 1
	exitUsage      = 2
	exitBlocked    = 3
	exitBusy       = 4
	exitOutOfTime  = 5
	exitSignalBase = 128
)

// exitCode ends the program with that code. Whatever there was to say has been said.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

func main() {
	quietstart.Restore()
	klog.SetLogger(logr.Discard()) // client-go would write into the UI

	err := newRootCommand().Execute()
	if code, ok := errors.AsType[exitCode](err); ok {
		os.Exit(int(code))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "nodelift:", event.Printable(err.Error()))
		os.Exit(exitUsage)
	}
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
