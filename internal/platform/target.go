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
	// Newest returns the newest patch of a release that can be had, or the release itself if none can.
	Newest func(release version.Version) version.Version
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
	newest := s.Newest(wanted)
	if wanted.Covers(s.ControlPlane) && (newest.Before(s.ControlPlane) || !in.ControlPlaneSelected()) {
		return s.ControlPlane
	}
	return newest
}

// NewestForAll is Standing.Newest for a package. When the hosts have no patch in common, it returns the newest of any.
func NewestForAll(in *preflight.Input, release version.Version, name string) version.Version {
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
		trial := in.AimedAt(patch)
		if !slices.ContainsFunc(hosts, func(h *facts.Host) bool { _, missing := trial.Packages(h); return len(missing) > 0 }) {
			return patch
		}
	}
	return append(patches, release)[0]
}
