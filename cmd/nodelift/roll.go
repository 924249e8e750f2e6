package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"nodelift/actions"
	"nodelift/internal/host"
	"nodelift/internal/session"
)

const largestScript = 1 << 20

func (f *flags) addMaintenance(cmd *cobra.Command) {
	set := cmd.Flags()
	set.StringVar(&f.script, "run", "", "local script `file` to run as root on each drained node")
	set.Var(&f.settings.Reboot, "reboot", "reboot each drained node: always, or as --reboot=if-needed")
	set.Lookup("reboot").NoOptDefVal = string(actions.RebootAlways)
	f.settings.ScriptTimeout, f.settings.RebootTimeout = time.Hour, 20*time.Minute
	set.Var((*span)(&f.settings.ScriptTimeout), "run-timeout", "deadline for the script on one node")
	set.Var((*span)(&f.settings.RebootTimeout), "reboot-timeout", "deadline for a host to come back from its reboot")
}

func (f *flags) configureMaintenance(config *session.Config) (err error) {
	if config.Reboots = f.settings.Reboot != actions.RebootNever; config.Reboots {
		id, _ := os.ReadFile(host.BootIDFile) // a machine without one is no node
		config.OwnBootID = strings.TrimSpace(string(id))
	}
	if f.script != "" {
		if config.Settings.Script, err = readScript(f.script); err != nil {
			return fmt.Errorf("--run: %w", err)
		}
	}
	return nil
}

// readScript undoes what a Windows editor adds, which no shell forgives.
func readScript(path string) (*actions.Script, error) {
	file, err := os.Open(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("%s does not exist; give a script file on this machine, not a command", path)
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, largestScript+1))
	content := strings.ReplaceAll(strings.TrimPrefix(string(data), "\uFEFF"), "\r\n", "\n")
	switch {
	case err != nil:
		return nil, err
	case len(data) > largestScript:
		return nil, fmt.Errorf("%s is over the limit of 1 MiB", path)
	case strings.Contains(content, "\x00"):
		return nil, fmt.Errorf("%s is not a script in UTF-8 text", path)
	case strings.TrimSpace(content) == "":
		return nil, fmt.Errorf("%s is empty", path)
	}
	return &actions.Script{Name: filepath.Base(path), Content: content}, nil
}
