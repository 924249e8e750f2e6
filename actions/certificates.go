package actions

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	certificatesv1 "k8s.io/api/certificates/v1"

	"nodelift/internal/kube"
	"nodelift/internal/wait"
)

var errOtherNode = errors.New("it is for another node")

// identity is what a node may ask to have certified, and who may ask for it.
type identity struct {
	user string
	// bootstrapUser, if set, may ask for the node's client certificate too.
	bootstrapUser string
	// addresses are the node's names and IP addresses.
	addresses []string
}

func (n *Node) identity() identity {
	machine := n.Facts.Machine
	id := identity{
		user:          "system:node:" + n.Name(),
		bootstrapUser: machine.Kubelet.BootstrapUser,
		addresses:     append([]string{n.Name(), strings.ToLower(machine.Hostname)}, machine.Addresses...),
	}
	for _, address := range n.Facts.Node.Status.Addresses {
		id.addresses = append(id.addresses, strings.ToLower(address.Address))
	}
	return id
}

// approver approves one node's own certificate requests. They come in stages and may repeat,
// or not come at all, so it runs in every round of every wait on the service.
type approver struct {
	*Node
	report wait.Reporter
	seen   map[string]bool
}

func (a *approver) approvePending(ctx context.Context) error {
	if !a.Layout.ApprovesCertificates {
		return nil
	}
	requests, err := a.Mirror.CertificateRequests()
	if err != nil {
		return err
	}
	for _, request := range requests {
		key := request.Name + "/" + string(request.UID)
		if len(request.Status.Conditions) > 0 || a.seen[key] {
			continue
		}
		switch kind, err := a.identity().vet(request); {
		case errors.Is(err, errOtherNode):
		case err != nil:
			a.report.Note(fmt.Sprintf("left the certificate request %s pending: %v", request.Name, err))
		default:
			if err := a.API.Approve(ctx, request, "The node's own request, made while nodelift restarted it."); err != nil {
				return err
			}
			a.report.Note(fmt.Sprintf("approved the %s certificate request %s", kind, request.Name))
		}
		a.seen[key] = true
	}
	return nil
}

// vet returns "client" or "serving" for a request that asks for nothing but the node's own identity.
func (id identity) vet(request *kube.CertificateRequest) (kind string, err error) {
	block, _ := pem.Decode(request.Spec.Request)
	if block == nil {
		return "", errOtherNode
	}
	csr, err := x509.ParseCertificateRequest(block.Bytes)
	if err != nil || csr.Subject.CommonName != id.user {
		return "", errOtherNode
	}
	if !slices.Equal(csr.Subject.Organization, []string{"system:nodes"}) {
		return "", fmt.Errorf("it asks for the groups %q", csr.Subject.Organization)
	}
	if len(csr.EmailAddresses)+len(csr.URIs) > 0 {
		return "", errors.New("it asks for an email address or a URI")
	}
	purposes := slices.DeleteFunc(slices.Clone(request.Spec.Usages), func(usage certificatesv1.KeyUsage) bool {
		return usage == certificatesv1.UsageDigitalSignature || usage == certificatesv1.UsageKeyEncipherment
	})
	requester := request.Spec.Username
	switch {
	case slices.Equal(purposes, []certificatesv1.KeyUsage{certificatesv1.UsageClientAuth}):
		kind = "client"
		if id.bootstrapUser != "" && requester == id.bootstrapUser {
			requester = id.user
		}
	case slices.Equal(purposes, []certificatesv1.KeyUsage{certificatesv1.UsageServerAuth}):
		kind = "serving"
	default:
		return "", fmt.Errorf("it asks for the usages %q", request.Spec.Usages)
	}
	if requester != id.user {
		return "", fmt.Errorf("it was made by %s, not by the node", requester)
	}
	return kind, id.owns(csr.DNSNames, csr.IPAddresses)
}

func (id identity) owns(names []string, ips []net.IP) error {
	names = slices.Clone(names)
	for _, ip := range ips {
		names = append(names, ip.String())
	}
	for _, name := range names {
		if !slices.Contains(id.addresses, strings.ToLower(name)) {
			return fmt.Errorf("it asks for %s, which is not this node's", name)
		}
	}
	return nil
}
