package preflight

import (
	"strings"

	"nodelift/internal/facts"
	"nodelift/internal/finding"
)

// Images returns those that the host needs for the target. Their tags are not known until the target is exact.
func (in *Input) Images(h *facts.Host) []string {
	if !in.installs(h) || !in.Target.IsExact() {
		return nil
	}
	return in.Rules.Images(in, h)
}

func awaitsImages(in *Input, h *facts.Host) bool {
	return in.installs(h) && h.Images == nil && (!in.Surveyed || len(in.Images(h)) > 0)
}

func checkImages(in *Input, h *facts.Host) []finding.Finding {
	if in.installs(h) && !in.Target.IsExact() {
		return One(Unchecked("the exact target is not known"))
	}
	if len(h.Images) == 0 {
		return One(OK("no images are needed"))
	}
	var names, absent, unknown []string
	for _, image := range h.Images {
		switch names = append(names, image.Name); {
		case image.Found:
		case image.Absent:
			absent = append(absent, image.Name+": "+image.Reply)
		default:
			unknown = append(unknown, image.Name+": "+image.Reply)
		}
	}
	var findings []finding.Finding
	if len(absent) > 0 {
		findings = append(findings, Blocker("neither the host nor the registry has images for %s", in.Target).
			WithEvidence(strings.Join(absent, "\n")).WithRemedy("Copy them to the registry, or pull them on the host."))
	}
	if len(unknown) > 0 {
		findings = append(findings, CouldNotLook("the host lacks images, and their registry cannot be asked").WithEvidence(strings.Join(unknown, "\n")).
			WithRemedy("The runtime may have a mirror, a proxy or credentials that this question lacks. Pull them on the host to be sure."))
	}
	for i, f := range findings {
		findings[i] = UnlessDisabled(h, "docker_image_availability", f)
	}
	return orElse(findings, OK("the images for %s can be had", in.Target).WithEvidence(strings.Join(names, "\n")))
}
