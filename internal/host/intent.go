package host

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
)

// IntentFile exists from the first change to a host until it is back in service.
const IntentFile = StateDir + "/intent.json"

// Intent records what no probe could tell afterwards: what a run set out to do, and how things were before.
type Intent struct {
	Run       string `json:"run"`
	Operation string `json:"operation"`
	Target    string `json:"target"`
	// PackageLocks are the holds or excluders to put back. Nil means not looked at yet.
	PackageLocks []string `json:"package_locks"`
	// Packages holds the versions that were installed, by name.
	Packages map[string]string `json:"packages,omitempty"`
	// KubeletSettings are the host's own, which kubeadm overwrites. Nil means not looked at yet.
	KubeletSettings map[string]any `json:"kubelet_settings"`
	// Cordoned lists the Nodes that the operator had cordoned before a playbook ran. Nil means not looked at yet.
	Cordoned []string `json:"cordoned"`
	// RebootedFrom is the boot id at which a reboot was ordered.
	RebootedFrom string `json:"rebooted_from,omitempty"`
	// Begun holds, by name, the keys of the long commands that were started and have not succeeded.
	Begun map[string]string `json:"begun,omitempty"`
	// Finished lists the steps whose end leaves no other trace.
	Finished []string `json:"finished,omitempty"`
}

// BackupDir is where the run that recorded the intent keeps this host's earlier files.
func (i *Intent) BackupDir() string { return BackupDir(i.Run) }

// BackupDir is a run's directory of backups.
func BackupDir(run string) string { return StateDir + "/backups/" + run }

// HasBegun reports whether the long command of that name was started and has not succeeded. A nil intent has none.
func (i *Intent) HasBegun(name string) bool { return i != nil && i.Begun[name] != "" }

var plainName = regexp.MustCompile(`^[a-z0-9-]+$`)

// ParseIntent reads IntentFile.
func ParseIntent(text string) (*Intent, error) {
	var intent Intent
	if err := json.Unmarshal([]byte(text), &intent); err != nil {
		return nil, fmt.Errorf("%s: %w", IntentFile, err)
	}
	// These become file names, also on the machine that runs playbooks.
	for _, name := range append(slices.Collect(maps.Values(intent.Begun)), intent.Run) {
		if !plainName.MatchString(name) {
			return nil, fmt.Errorf("%s: %q is not a name that nodelift would have written", IntentFile, name)
		}
	}
	return &intent, nil
}

// WriteIntent replaces IntentFile atomically.
func (h Host) WriteIntent(ctx context.Context, intent *Intent) error {
	data, err := json.MarshalIndent(intent, "", "  ")
	if err != nil {
		return err
	}
	return h.Do(ctx, MakeStateDir+create(IntentFile, 0o600, string(data)+"\n"))
}

// RemoveIntent marks the host as settled.
func (h Host) RemoveIntent(ctx context.Context) error { return h.Do(ctx, "rm -f "+IntentFile) }
