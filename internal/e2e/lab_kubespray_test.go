//go:build lab

package e2e

import (
	"slices"
	"strings"
	"testing"

	"nodelift/internal/finding"
	"nodelift/internal/lab"
)

// layOutAsKubespray moves a worker's kubelet from its packages to where Kubespray puts it, and restarts it there.
func (c realCluster) layOutAsKubespray(node string) {
	c.on(node, `set -e
cp /usr/bin/kubeadm /usr/bin/kubelet /usr/local/bin/
cp /var/lib/kubelet/config.yaml /etc/kubernetes/kubelet-config.yaml
address=$(grep -o -- '--node-ip=[0-9.]*' /var/lib/kubelet/kubeadm-flags.env)
systemctl disable -q --now kubelet
dpkg --purge --force-hold kubeadm kubelet kubectl
cat >/etc/kubernetes/kubelet.env <<END
KUBELET_ADDRESS="$address"
KUBELET_HOSTNAME="--hostname-override=`+node+`"
END
cat >>/etc/kubernetes/kubelet.env <<'END'
KUBELET_ARGS="--bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf \
--config=/etc/kubernetes/kubelet-config.yaml \
--kubeconfig=/etc/kubernetes/kubelet.conf \
 "
END
cat >/etc/systemd/system/kubelet.service <<'END'
[Service]
EnvironmentFile=-/etc/kubernetes/kubelet.env
ExecStart=/usr/local/bin/kubelet \
		$KUBELET_ADDRESS \
		$KUBELET_HOSTNAME \
		$KUBELET_ARGS
Restart=always
RestartSec=10s

[Install]
WantedBy=multi-user.target
END
systemctl daemon-reload
systemctl enable -q --now kubelet
timeout 180 sh -c 'until curl -sf http://127.0.0.1:10248/healthz; do sleep 2; done'`)
}

func TestLabRecognisesKubespray(t *testing.T) {
	const packages = "sha256sum /var/lib/dpkg/status /usr/local/bin/kube*; ls -l --full-time /var/lib/apt/lists /var/cache/apt/archives"
	c := startLabAs(t, lab.Quick)
	c.layOutAsKubespray("w2")
	before, untouched := c.on("w2", packages), c.fingerprint("w2")

	check := c.nodelift("check", "--to", lab.NextVersion, "-o", "json")
	if !slices.ContainsFunc(check.findings(), func(f finding.Finding) bool {
		return f.Check == "version" && f.Host == "w2" && strings.Contains(f.Summary+f.Evidence+f.Remedy, "Kubespray")
	}) {
		t.Errorf("Kubespray is not recognised: %+v", check.worst("version", "w2"))
	}
	c.nodelift("upgrade", "--to", lab.NextVersion, "--yes", "-o", "json").exits(3).says("Kubespray built this host")
	if c.fingerprint("w2") != untouched {
		t.Error("the upgrade that was refused changed w2")
	}

	roll := c.stream("roll", "--limit", "w2").exits(0)
	if steps, state := roll.stepsStarted("w2"), c.nodeState("w2"); !slices.Contains(steps, "restart") || state != "v"+lab.FromVersion+" True" {
		t.Errorf("w2 is %q, by the steps %q", state, steps)
	}
	c.expect("w2", "readlink /proc/$(systemctl show -p MainPID --value kubelet)/exe", "/usr/local/bin/kubelet")
	c.expect("w2", packages, before)
}
