package openshift

import (
	"context"
	"fmt"
	"strings"

	"nodelift/actions"
	"nodelift/internal/event"
	"nodelift/internal/facts"
	"nodelift/internal/host"
	"nodelift/internal/plan"
	"nodelift/internal/preflight"
	"nodelift/internal/version"
	"nodelift/internal/wait"
	"nodelift/internal/yamlmap"
)

// Images are the one that every pod starts with and, once the node's network runs in pods, the one for that.
func (p *Platform) Images(in *preflight.Input, h *facts.Host) (images []string) {
	group, _ := groupOf(h)
	configMap := in.API.ConfigMaps[groupConfigMap(group.name)]
	if h.Roles.ControlPlane && !needsPlaybook(in) {
		return nil
	}
	settings := h.Machine.Kubelet.Config
	if configMap != nil && bootstraps(in.Target) {
		settings, _ = yamlmap.Parse(configMap.Data[configKey], configKind)
	}
	format := settings.Text("imageConfig.format")
	if inventoried, _ := text(h.Host, "oreg_url"); inventoried != "" && bootstraps(in.Target) && needsPlaybook(in) {
		format = inventoried // the playbook writes it into the node groups
	}
	return p.nodeImages(format, in.Target)
}

// nodeImages fills in a format such as registry/ose-${component}:${version}.
func (p *Platform) nodeImages(format string, target version.Version) (images []string) {
	if format == "" {
		return nil
	}
	components := []string{"node", "pod"}
	if !bootstraps(target) {
		components = components[1:]
	} else if p.service == "origin" {
		target = target.Minor()
	}
	for _, component := range components {
		images = append(images, strings.NewReplacer("${component}", component, "${version}", "v"+target.String()).Replace(format))
	}
	return images
}

// imageProbe pulls nothing. skopeo uses docker's credentials.
func imageProbe(image string) string {
	return fmt.Sprintf(`[ -n "$(docker images -q %s)" ] || timeout 30 skopeo inspect %s 2>&1 >/dev/null`, host.Quote(image), host.Quote("docker://"+image))
}

// pullImages only saves time, so an image that cannot be had is a note: the kubelet may have credentials that docker lacks.
func (p *Platform) pullImages(n *actions.Node, group nodeGroup) plan.Step {
	return plan.Step{
		Step:       event.Step{ID: "images", What: "Pull the node and pod images", Why: "The node's own pods then start without a download, while it is out of service."},
		Cancelable: true,
		Early:      true,
		Do: func(ctx context.Context, report wait.Reporter) error {
			configMap, err := n.API.ConfigMap(ctx, groupConfigMap(group.name))
			if err != nil || configMap == nil {
				return err
			}
			settings, _ := yamlmap.Parse(configMap.Data[configKey], configKind)
			var pulls []string
			for _, image := range p.nodeImages(settings.Text("imageConfig.format"), n.Target) {
				pulls = append(pulls, "docker pull "+host.Quote(image))
			}
			err = n.Host.Detach(ctx, report, host.Command{Name: "images", For: "the images", Script: strings.Join(pulls, " &&\n"), Timeout: actions.CommandTimeout})
			if host.Failed(err) {
				report.Note("going on without them: " + err.Error())
				return nil
			}
			return err
		},
	}
}
