package openshift

import (
	"cmp"
	"context"

	"nodelift/actions"
	"nodelift/internal/event"
	"nodelift/internal/host"
	"nodelift/internal/plan"
	"nodelift/internal/wait"
	"nodelift/internal/words"
	"nodelift/internal/yamlmap"
)

const (
	dnsmasqFile  = nodeDir + "/node-dnsmasq.conf"
	dnsmasqRoute = "/usr/bin/dbus-send --system --dest=uk.org.thekelleys.dnsmasq /uk/org/thekelleys/dnsmasq uk.org.thekelleys.SetDomainServers array:string:"
)

// hostUnit runs a node up to 3.9. For as long as it runs, dnsmasq sends it the cluster's names.
func (p *Platform) hostUnit(domain string) string {
	return p.unitFile(" openvswitch.service", " ovsdb-server.service ovs-vswitchd.service", `Environment=GOTRACEBACK=crash
ExecStartPre=/usr/bin/cp `+dnsmasqFile+` /etc/dnsmasq.d/
ExecStartPre=`+dnsmasqRoute+`/in-addr.arpa/127.0.0.1,/`+domain+`/127.0.0.1
ExecStart=/usr/bin/openshift start node --config=${CONFIG_FILE} $OPTIONS
ExecStopPost=-/usr/bin/rm -f /etc/dnsmasq.d/node-dnsmasq.conf
ExecStopPost=`+dnsmasqRoute)
}

// withNodeDNS makes the node answer for the cluster's names, as it does from 3.6 on. A file that does so stays as it is.
func withNodeDNS(old string) (string, error) {
	config, err := yamlmap.Parse(old, configKind)
	if err != nil || (config.Text("dnsBindAddress") == "127.0.0.1:53" && config.Text("dnsRecursiveResolvConf") != "") {
		return old, err
	}
	config.Set("dnsBindAddress", "127.0.0.1:53")
	config.Set("dnsRecursiveResolvConf", nodeDir+"/resolv.conf")
	return config.String(), nil
}

// configureHostNode makes the file edits of the hops up to 3.9, where Open vSwitch runs on the host.
func (p *Platform) configureHostNode(n *actions.Node) plan.Step {
	answers := n.Facts.Machine.Answers
	domain := n.Facts.Machine.Kubelet.Config.Text("dnsDomain")
	if !dnsName.MatchString(domain) {
		domain = "cluster.local"
	}
	unit := p.hostUnit(domain)
	edited, _ := withNodeDNS(answers["config"].Text) // preflight has reported a file that does not parse
	script := `yum update -y openvswitch
rm -rf /var/lib/dockershim/sandbox /var/lib/cni/networks/openshift-sdn /etc/systemd/system/docker.service.d/docker-sdn-ovs.conf
` + relabel(n.Target)
	step := runScript(n, event.Step{
		ID:   "node-files",
		What: "Write the node's unit and DNS settings, clear stale network state, and update and start openvswitch",
		Why:  "The new version hands out pod addresses afresh, and resolves the cluster's names through dnsmasq.",
		Diff: words.Diff(configPath, answers["config"].Text, edited) + words.Diff(p.unitPath(), answers["unit-file"].Text, unit),
	}, script+"systemctl daemon-reload\nsystemctl start openvswitch\n")
	commands := step.Do
	step.Do = func(ctx context.Context, report wait.Reporter) error {
		err := n.Edit(ctx,
			host.Edit{Path: configPath, Change: withNodeDNS},
			host.Edit{Path: dnsmasqFile, Mode: 0o644, Change: func(old string) (string, error) {
				return cmp.Or(old, "server=/in-addr.arpa/127.0.0.1\nserver=/"+domain+"/127.0.0.1\n"), nil
			}},
			host.Write("/etc/systemd/system/ovsdb-server.service.d/timeout.conf", 0o644, "[Service]\nTimeoutStartSec=300\n"),
			host.Write(p.unitPath(), 0o644, unit),
		)
		if err != nil {
			return err
		}
		return commands(ctx, report)
	}
	return step
}
