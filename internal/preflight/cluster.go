package preflight

import (
	"slices"

	"nodelift/internal/facts"
	"nodelift/internal/finding"
	"nodelift/internal/words"
)

func checkInventory(in *Input) []finding.Finding {
	var findings []finding.Finding
	for _, warning := range in.InventoryWarnings {
		findings = append(findings, Warning("%s", warning))
	}
	if !slices.ContainsFunc(in.Hosts, func(h *facts.Host) bool { return h.Selected && h.Roles.IsNode() }) {
		findings = append(findings, Blocker("no selected host is in a group that makes it a node").
			WithRemedy("List the hosts under [masters] and [nodes], or [kube_control_plane] and [kube_node]. `nodelift inventory` shows the roles."))
	}
	if len(in.Strangers) > 0 {
		findings = append(findings, Warning("no host of the inventory stands for %s, so no run will change them", words.Count(len(in.Strangers), "Node")).
			WithEvidence(words.List(in.Strangers, mostNames)).WithRemedy("Add the hosts to the inventory. If a machine is gone: kubectl delete node NAME"))
	}
	return orElse(findings, OK("the inventory is understood"))
}

func checkAPI(in *Input) []finding.Finding {
	if in.APIErr == nil {
		return One(OK("the API answers, with %s", words.Count(len(in.API.Nodes), "Node")).WithEvidence(in.API.Server))
	}
	masters := in.ControlPlane()
	if len(masters) > 0 && !slices.ContainsFunc(masters, func(h *facts.Host) bool { return !h.Selected || h.Readable() }) {
		return One(Unchecked(noControlPlane))
	}
	return One(Blocker("the Kubernetes API cannot be used").WithEvidence(in.APIErr.Error()).
		WithRemedy("nodelift reads " + in.Layout.AdminKubeconfig + " from a control-plane host and tunnels to the API through SSH. Where that cannot work, pass --kubeconfig."))
}
