package session

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"nodelift/actions"
	"nodelift/internal/facts"
	"nodelift/internal/kube"
	"nodelift/internal/platform"
)

// rollLifetime is how long an unfinished roll is continued. After that the same command means a new one.
const rollLifetime = 7 * 24 * time.Hour

var rollKey = kube.ConfigMapKey{Namespace: "kube-system", Name: "nodelift-roll"}

// rollRecord keeps in the cluster which hosts an unfinished roll has done, since a roll leaves no version behind.
type rollRecord struct {
	api *kube.Client
	// selection identifies the hosts and the work: a roll of other hosts, or with another script, is another roll.
	selection string
	hosts     int

	mu    sync.Mutex
	began time.Time
	done  []string
}

// planRoll leaves out the hosts that an unfinished roll of the same selection has done.
func (s *Session) planRoll(r *review, planner platform.Planner, hosts []*facts.Host) error {
	record, err := readRoll(s.Desk.Working, s.api.client, hosts, s.config.Settings)
	if err != nil {
		return err
	}
	p := planner.Plan(slices.DeleteFunc(hosts, record.isDone))
	if len(record.done) > 0 {
		p.Notes = append(p.Notes, record.note())
	}
	for job := range p.Jobs() {
		job.Finish = func(ctx context.Context) error { return record.add(ctx, job.Host) }
	}
	s.announce(r, p)
	return nil
}

func readRoll(ctx context.Context, api *kube.Client, hosts []*facts.Host, settings actions.Settings) (*rollRecord, error) {
	names := make([]string, len(hosts))
	for i, h := range hosts {
		names[i] = h.Name
	}
	slices.Sort(names)
	if names = append(names, string(settings.Reboot)); settings.Script != nil {
		names = append(names, settings.Script.ID())
	}
	r := &rollRecord{api: api, selection: fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(names, "\n")))), hosts: len(hosts), began: api.Now()}
	stored, err := api.ConfigMap(ctx, rollKey)
	if err != nil || stored == nil {
		return r, err
	}
	if began, _ := time.Parse(time.RFC3339, stored.Data["began"]); stored.Data["selection"] == r.selection && api.Now().Sub(began) < rollLifetime {
		r.began, r.done = began, strings.Split(stored.Data["done"], "\n")
	}
	return r, nil
}

// isDone is false for a host that a run has in hand again.
func (r *rollRecord) isDone(h *facts.Host) bool {
	return slices.Contains(r.done, h.Name) && h.Mark() == nil
}

func (r *rollRecord) note() string {
	return fmt.Sprintf("This continues the roll begun at %s, which has done %d of %d hosts. To start afresh, delete the ConfigMap %s.",
		r.began.Local().Format(time.DateTime), len(r.done), r.hosts, rollKey)
}

// add records a finished host. The last one removes the record.
func (r *rollRecord) add(ctx context.Context, name string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Contains(r.done, name) {
		r.done = append(r.done, name)
	}
	stored, err := r.api.ConfigMap(ctx, rollKey)
	switch {
	case err != nil:
		return err
	case len(r.done) < r.hosts:
		return r.api.SwapConfigMap(ctx, rollKey, stored, map[string]string{
			"selection": r.selection, "began": r.began.UTC().Format(time.RFC3339), "done": strings.Join(r.done, "\n"),
		})
	case stored != nil && stored.Data["selection"] == r.selection:
		return r.api.DeleteConfigMap(ctx, rollKey)
	}
	return nil
}
