package openshift

import (
	"net"

	"nodelift/internal/practice/fleet"
	"nodelift/internal/practice/pki"
)

// forge files a request that resembles one of the kubelet's own, and must not be approved.
func (n *Node) forge(genuine Request) error {
	forged := genuine
	forged.Name = ""
	const kinds = 5
	switch n.forgeries.Add(1) % kinds {
	case 0:
		forged.Requester = pki.Identity{Name: "developer"}
	case 1:
		forged.Requester = fleet.NodeIdentity("intruder.practice.test")
	case 2:
		forged.Subject.Groups = []string{"system:nodes", "system:masters"}
	case 3:
		forged.Subject = fleet.NodeIdentity(n.Name + ".intruder.test")
	case 4:
		forged.Serving, forged.Subject.DNSNames, forged.Subject.IPs = true, []string{n.Name, APIHost}, []net.IP{n.IP, net.IPv4(192, 0, 2, 66)}
	}
	csr, err := forged.Object(pki.NewKey())
	if err == nil {
		_, err = n.platform.Store.CSRs.Create(csr)
	}
	return err
}

// AttractStrangers has a forged request arrive ahead of each of the kubelet's own. The seed picks the first kind.
func (n *Node) AttractStrangers(seed uint32) { n.forgeries.Store(uint64(seed) + 1) }
