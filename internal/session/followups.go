package session

import (
	"context"
	"slices"

	"nodelift/internal/etcd"
	"nodelift/internal/facts"
	"nodelift/internal/preflight"
	"nodelift/inventory"
)

// These are the survey's later questions: those that are slow, or that depend on earlier answers.

func examined(h *facts.Host) bool { return h.Selected && h.Roles.IsNode() && h.Readable() }

func (v *survey) askDetails(h *facts.Host) {
	if !examined(h) {
		return
	}
	shell, files := v.shells[h], v.layout.Certificates(h)
	v.gather(func(ctx context.Context) func() {
		details := facts.AskDetails(ctx, shell, files)
		details.Err = inTime(details.Err)
		return func() { h.Details, v.changed[h] = details, true }
	})
}

// askOffers does nothing until the target's release is known, as that may have a repository of its own.
func (v *survey) askOffers(h *facts.Host) {
	shell, releases := v.shells[h], v.in.Route()
	for i, hop := range releases {
		releases[i] = hop.Minor()
	}
	if !examined(h) || v.in.API == nil || v.in.Operation != preflight.Upgrade || !v.in.Rules.FromPackages(h) || slices.Equal(v.offersFor[h], releases) {
		return
	}
	v.offersFor[h] = releases
	manager := h.Machine.Manager
	v.gather(func(ctx context.Context) func() {
		offers, err := facts.AskOffers(ctx, shell, manager, v.layout.PackageNames, releases)
		return func() { h.Offers, h.OffersErr, v.changed[h] = offers, inTime(err), true }
	})
}

// askImages needs the exact target, and so comes after all the offers.
func (v *survey) askImages() {
	v.in.Surveyed = true
	for _, h := range v.in.Hosts {
		shell, names := v.shells[h], v.in.Images(h)
		if len(names) == 0 {
			v.changed[h] = !v.reported[h]
			continue
		}
		v.gather(func(ctx context.Context) func() {
			images := facts.AskImages(ctx, shell, v.layout, names)
			return func() { h.Images, v.changed[h] = images, true }
		})
	}
	v.reportChanged()
}

func (v *survey) readableControlPlane() []*facts.Host {
	return slices.DeleteFunc(v.in.ControlPlane(), func(h *facts.Host) bool { return !h.Readable() })
}

func (v *survey) askServers() {
	if v.in.API == nil {
		return
	}
	for _, h := range v.readableControlPlane() {
		client, shell, address := v.api.client, v.shells[h], v.layout.OwnAPI(h.Machine)
		v.gather(func(ctx context.Context) func() {
			server := facts.AskServer(ctx, client, shell, address)
			return func() { h.Server = server }
		})
	}
}

// askEtcd goes through one control-plane host, and through the next only if no member answers there.
func (v *survey) askEtcd(masters []*facts.Host) {
	if len(masters) == 0 {
		return
	}
	shell, files := v.shells[masters[0]], v.layout.Etcd(masters[0].Machine)
	v.gather(func(ctx context.Context) func() {
		health, err := etcd.Survey(ctx, shell, files)
		return func() {
			if v.in.Etcd, v.in.EtcdErr = health, inTime(err); err != nil {
				v.askEtcd(masters[1:])
			}
		}
	})
}

func (v *survey) findStrangers() {
	if v.matcher == nil {
		return
	}
	asked := map[*inventory.Host]*facts.Host{}
	for _, h := range v.in.Hosts {
		asked[h.Host] = h
	}
	var nodes []*facts.Host
	for _, listed := range v.config.Inventory.Hosts() {
		h := asked[listed]
		if h == nil {
			settings, _ := listed.Connection(v.config.Connection) // its address is only one clue of several
			h = &facts.Host{Host: listed, Address: settings.Address}
		}
		if listed.Roles().IsNode() {
			nodes = append(nodes, h)
		}
	}
	v.in.Strangers = v.matcher.Strangers(nodes)
}
