package openshift

import "fmt"

func (p *Platform) unit() string      { return p.service + "-node" }
func (p *Platform) sysconfig() string { return "/etc/sysconfig/" + p.unit() }

func (p *Platform) unitPath() string { return "/etc/systemd/system/" + p.unit() + ".service" }

// unitFile takes further units to want and to follow, each after a space.
func (p *Platform) unitFile(wants, after, commands string) string {
	return fmt.Sprintf(`[Unit]
Description=OpenShift node
Wants=docker.service dnsmasq.service%s
After=docker.service dnsmasq.service chronyd.service ntpd.service%s

[Service]
Type=notify
SyslogIdentifier=%s
EnvironmentFile=%s
WorkingDirectory=/var/lib/origin/
%s
Restart=always
RestartSec=5s
TimeoutStartSec=300
LimitNOFILE=65536
LimitCORE=infinity
OOMScoreAdjust=-999

[Install]
WantedBy=multi-user.target
`, wants, after, p.unit(), p.sysconfig(), commands)
}
