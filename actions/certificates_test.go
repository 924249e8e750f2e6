package actions

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"strings"
	"testing"

	certificatesv1 "k8s.io/api/certificates/v1"

	"nodelift/internal/kube"
)

func TestOnlyARequestForTheNodesOwnIdentityPasses(t *testing.T) {
	const self, bootstrapper = "system:node:n1", "system:serviceaccount:openshift-infra:node-bootstrapper"
	type request struct {
		subject, group, requester, name, ip string
		usages                              string
		bootstraps                          bool
	}
	own := func(usage string, change func(*request)) request {
		r := request{subject: self, group: "system:nodes", requester: self, usages: "digital signature,key encipherment," + usage}
		if change != nil {
			change(&r)
		}
		return r
	}
	for _, tc := range []struct {
		request
		want string
	}{
		{own("client auth", nil), "client <nil>"},
		{own("server auth", func(r *request) { r.name, r.ip = "N1", "192.0.2.1" }), "serving <nil>"},
		{own("client auth", func(r *request) { r.requester, r.bootstraps = bootstrapper, true }), "client <nil>"},
		{own("client auth", func(r *request) { r.requester = bootstrapper }), "not by the node"},
		{own("server auth", func(r *request) { r.requester, r.bootstraps = bootstrapper, true }), "not by the node"},
		{own("client auth", func(r *request) { r.requester = "system:node:n2" }), "not by the node"},
		{own("client auth", func(r *request) { r.requester = "" }), "not by the node"},
		{own("client auth", func(r *request) { r.subject = "system:node:n10" }), "another node"},
		{own("client auth", func(r *request) { r.group = "system:masters" }), "asks for the groups"},
		{own("client auth,server auth", nil), "asks for the usages"},
		{own("server auth", func(r *request) { r.name = "kubernetes.default.svc" }), "not this node's"},
		{own("server auth", func(r *request) { r.ip = "192.0.2.2" }), "not this node's"},
	} {
		template := x509.CertificateRequest{Subject: pkix.Name{CommonName: tc.subject, Organization: []string{tc.group}}, DNSNames: strings.Fields(tc.name)}
		if tc.ip != "" {
			template.IPAddresses = []net.IP{net.ParseIP(tc.ip)}
		}
		der, err := x509.CreateCertificateRequest(rand.Reader, &template, ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
		if err != nil {
			t.Fatal(err)
		}
		var csr kube.CertificateRequest
		csr.Spec.Request, csr.Spec.Username = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE REQUEST", Bytes: der}), tc.requester
		for usage := range strings.SplitSeq(tc.usages, ",") {
			csr.Spec.Usages = append(csr.Spec.Usages, certificatesv1.KeyUsage(usage))
		}
		id := identity{user: self, addresses: []string{"n1", "192.0.2.1"}}
		if tc.bootstraps {
			id.bootstrapUser = bootstrapper
		}
		if got := fmt.Sprintln(id.vet(&csr)); !strings.Contains(got, tc.want) {
			t.Errorf("%+v gives %s", tc.request, got)
		}
	}
}
