package inventory_test

import (
	"strings"
	"testing"

	"nodelift/inventory"
)

func roles(inv *inventory.Inventory) map[string]string {
	byHost := map[string]string{}
	for _, h := range inv.Hosts() {
		byHost[strings.TrimSuffix(h.Name, ".example.com")] = h.Roles().String()
	}
	return byHost
}

func TestRolesOfTheSamples(t *testing.T) {
	openShift, kubespray := mustLoad(t, sources(samples+"openshift/hosts")), mustLoad(t, sources(samples+"kubespray/hosts.yml"))
	const master = "control-plane,etcd"
	equal(t, map[string]string{
		"master1": master, "master2": master, "master3": master,
		"infra1": "infra", "node01": "worker", "node02": "worker", "lb": "lb", "storage": "storage",
	}, roles(openShift))
	equal(t, map[string]string{"gate": "bastion", "cp1": master, "worker1": "worker", "worker2": "worker"}, roles(kubespray))
	equal(t, []bool{true, false}, []bool{openShift.IsOpenShift(), kubespray.IsOpenShift()})
}

func TestRolesFromGroupNames(t *testing.T) {
	for want, groups := range map[string]string{
		"control-plane": "master Masters kube-master kube_control_plane controlplane control-planes k8s_masters k8s-master-nodes",
		"worker":        "node nodes kube-node kube_node workers k8s_workers worker-nodes calico_rr",
		"-":             "new_masters new_nodes slurm-master slurm-node k8s_cluster infra",
	} {
		for group := range strings.FieldsSeq(groups) {
			equal(t, map[string]string{group: want}, roles(fromText(t, "["+group+"]\n"+group)))
		}
	}
}

func TestRolesFromVariables(t *testing.T) {
	equal(t, map[string]string{"a": "control-plane", "b": "worker"}, roles(fromText(t, "a kubernetes_role=control_plane\nb kubernetes_role=node")))
	equal(t, map[string]string{"a": "infra", "b": "-"}, roles(fromText(t, `[nodes]
a deployment_type=origin openshift_node_labels="{'region': 'infra'}"
[workers]
b`)))
	equal(t, false, fromText(t, "h deployment_type=production").IsOpenShift())
}
