package openshift

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"time"

	certificates "k8s.io/api/certificates/v1beta1"

	"nodelift/internal/practice/fleet"
	"nodelift/internal/practice/pki"
	"nodelift/internal/practice/sim"
)

const (
	currentClientFile = "/kubelet-client-current.pem"
	currentServerFile = "/kubelet-server-current.pem"

	certificatePoll = 20 * time.Millisecond
)

func (k *kubelet) certificateDir() string {
	return cmp.Or(k.flags.Get("cert-dir"), "/var/lib/kubelet/pki")
}

// clientIdentity loads the kubelet's credentials, first asking the cluster for some if it has none.
func (k *kubelet) clientIdentity(ctx context.Context) (pki.Identity, error) {
	kubeconfig, bootstrap := k.flags.Get("kubeconfig"), k.flags.Get("bootstrap-kubeconfig")
	user, err := k.UserOf(kubeconfig)
	if err == nil {
		return user, nil
	} else if bootstrap == "" {
		return user, fmt.Errorf("invalid kubeconfig: %w", err)
	}
	requester, err := k.UserOf(bootstrap)
	if err != nil {
		return user, fmt.Errorf("unable to load bootstrap kubeconfig: %w", err)
	}
	fleet.Logf(k.process, "I", "bootstrap.go:53", "Using bootstrap kubeconfig to generate TLS client cert, key and kubeconfig file")
	// The key is kept, and names the request, so that a restart finds the same request again.
	keyFile := k.certificateDir() + "/kubelet-client.key"
	key, err := pki.ParseKey([]byte(k.Files.Text(keyFile)))
	if err != nil {
		key = pki.NewKey()
		if err := k.Files.Put(keyFile, string(key.PEM()), 0o600); err != nil {
			return user, err
		}
	}
	user = fleet.NodeIdentity(k.nodeName())
	request := Request{Name: fmt.Sprintf("node-csr-%.20x", sha256.Sum256(key.PEM())), Requester: requester, Subject: user}
	if err := k.obtain(ctx, request, key, currentClientFile); err != nil {
		return user, fmt.Errorf("cannot create certificate signing request: %w", err)
	}
	return user, k.Files.Put(kubeconfig, k.rotatingKubeconfig(k.certificateDir()), 0o600)
}

// serve gets the certificate that lets the API server reach the kubelet.
func (k *kubelet) serve(ctx context.Context) {
	file := cmp.Or(k.flags.Get("tls-cert-file"), k.certificateDir()+currentServerFile)
	_, err := k.platform.Authority.Verify([]byte(k.Files.Text(file)), x509.ExtKeyUsageServerAuth)
	if err != nil && k.flags.Pairs("feature-gates", "=")["RotateKubeletServerCertificate"] == "true" {
		err = k.obtain(ctx, Request{Requester: fleet.NodeIdentity(k.Name), Subject: k.servingIdentity(), Serving: true}, pki.NewKey(), currentServerFile)
	}
	k.state.Serving.Store(err == nil)
}

// obtain files a request and stores the certificate once it is issued.
func (k *kubelet) obtain(ctx context.Context, request Request, key pki.Key, file string) error {
	table := k.platform.Store.CSRs
	csr, err := table.Get("", request.Name)
	if err != nil {
		if csr, err = request.Object(key); err != nil {
			return err
		}
		if k.forgeries.Load() != 0 {
			if err := k.forge(request); err != nil {
				return err
			}
		}
		if csr, err = k.file(csr); err != nil {
			return err
		}
	}
	for csr.Status.Certificate == nil {
		if len(csr.Status.Conditions) > 0 && csr.Status.Conditions[0].Type == certificates.CertificateDenied {
			return errors.New("certificate signing request is not approved")
		}
		if err = sim.Sleep(ctx, certificatePoll); err == nil {
			csr, err = table.Get("", csr.Name)
		}
		if err != nil {
			return err
		}
	}
	return k.Files.Put(k.certificateDir()+file, string(csr.Status.Certificate)+string(key.PEM()), 0o600)
}

// file creates a kubelet's own request, which is known as such before anyone can see it.
func (n *Node) file(csr *certificates.CertificateSigningRequest) (*certificates.CertificateSigningRequest, error) {
	n.platform.requests.Store(string(csr.Spec.Request), n.Name)
	return n.platform.Store.CSRs.Create(csr)
}

// Request describes a certificate signing request.
type Request struct {
	// Name may be empty.
	Name               string
	Requester, Subject pki.Identity
	Serving            bool
}

// Object returns the request as a kubelet would file it.
func (r Request) Object(key pki.Key) (csr *certificates.CertificateSigningRequest, err error) {
	usage := certificates.UsageClientAuth
	if r.Serving {
		usage = certificates.UsageServerAuth
	}
	csr = &certificates.CertificateSigningRequest{Spec: certificates.CertificateSigningRequestSpec{
		Username: r.Requester.Name, Groups: slices.Concat(r.Requester.Groups, []string{"system:authenticated"}),
		Usages: []certificates.KeyUsage{certificates.UsageDigitalSignature, certificates.UsageKeyEncipherment, usage},
	}}
	csr.Name, csr.GenerateName = r.Name, "csr-"
	csr.Spec.Request, err = key.Request(r.Subject)
	return csr, err
}
