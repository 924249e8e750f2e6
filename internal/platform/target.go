package platform

import (
	"maps"
	"slices"

	"nodelift/internal/facts"
	"nodelift/internal/preflight"
	"nodelift/internal/version"
)

// Standing is where a cluster stands, as far as the choice of a target goes.
type Standing struct {
	// ControlPlane is its oldest version, and Next the release that follows that.
	ControlPlane, Next version.Version
	// Package is the one whose versions on offer are the possible targets.
	Package string
}

// ChooseTarget keeps an upgrade that has begun at its exact version. A new one takes the newest patch
// of the wanted release that every host can get.
func ChooseTarget(in *preflight.Input, wanted version.Version, s Standing) version.Version {
	if begun := in.UnfinishedTarget(); !begun.IsZero() && (wanted.IsZero() || wanted.Covers(begun)) {
		return begun
	}
	oldest := in.Oldest()
	lagging := !oldest.IsZero() && oldest.Before(s.ControlPlane) && !oldest.Agrees(s.ControlPlane)
	switch {
	case wanted.IsExact() || s.ControlPlane.IsZero():
		return wanted
	case lagging && (wanted.IsZero() || wanted.Covers(s.ControlPlane)):
		return s.ControlPlane
	case wanted.IsZero():
		wanted = s.Next
	}
	newest := newestForAll(in, wanted, s.Package)
	if wanted.Covers(s.ControlPlane) && (newest.Before(s.ControlPlane) || !in.ControlPlaneSelected()) {
		return s.ControlPlane
	}
	return newest
}

// newestForAll returns the release itself when no patch of it is on offer, and the newest when the hosts have none in common.
func newestForAll(in *preflight.Input, release version.Version, name string) version.Version {
	hosts := slices.DeleteFunc(in.SelectedNodes(), func(h *facts.Host) bool { return h.Offers == nil })
	offered := map[version.Version]bool{}
	for _, h := range hosts {
		for _, build := range h.Offers[name] {
			if patch := version.Of(build); release.Covers(patch) {
				offered[patch] = true
			}
		}
	}
	patches := slices.SortedFunc(maps.Keys(offered), func(a, b version.Version) int { return b.Compare(a) })
	for _, patch := range patches {
		trial := *in
		trial.Target = patch
		if !slices.ContainsFunc(hosts, func(h *facts.Host) bool { _, missing := trial.Packages(h); return len(missing) > 0 }) {
			return patch
		}
	}
	return append(patches, release)[0]
}
