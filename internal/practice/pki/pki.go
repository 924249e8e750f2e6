// Package pki is the practice cluster's certificate authority.
package pki

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"time"
)

const validity = 2 * 365 * 24 * time.Hour

// Authority signs the cluster's certificates.
type Authority struct {
	// PEM is the authority's own certificate, and Pool holds just that.
	PEM  []byte
	Pool *x509.CertPool

	certificate *x509.Certificate
	key         Key
}

// Identity is whom a certificate names.
type Identity struct {
	Name     string
	Groups   []string
	DNSNames []string
	IPs      []net.IP
}

// Key is a private key.
type Key struct{ *ecdsa.PrivateKey }

// must is for operations on our own keys and templates, which fail only through a bug.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func encode(kind string, der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})
}

func decode(data []byte) ([]byte, error) {
	block, _ := pem.Decode(data)
	if block == nil {
		return nil, errors.New("failed to find any PEM data")
	}
	return block.Bytes, nil
}

// NewKey generates a key.
func NewKey() Key { return Key{must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))} }

// ParseKey reads what Key.PEM wrote.
func ParseKey(data []byte) (Key, error) {
	der, err := decode(data)
	if err != nil {
		return Key{}, err
	}
	key, err := x509.ParseECPrivateKey(der)
	return Key{key}, err
}

// PEM encodes the key.
func (k Key) PEM() []byte {
	return encode("EC PRIVATE KEY", must(x509.MarshalECPrivateKey(k.PrivateKey)))
}

// Request returns a PEM certificate request.
func (k Key) Request(id Identity) ([]byte, error) {
	der, err := x509.CreateCertificateRequest(rand.Reader, &x509.CertificateRequest{
		Subject: id.subject(), DNSNames: id.DNSNames, IPAddresses: id.IPs,
	}, k.PrivateKey)
	return encode("CERTIFICATE REQUEST", der), err
}

func (id Identity) subject() pkix.Name {
	return pkix.Name{CommonName: id.Name, Organization: id.Groups}
}

func template(subject pkix.Name) *x509.Certificate {
	now := time.Now()
	return &x509.Certificate{
		Subject: subject, NotBefore: now.Add(-time.Hour), NotAfter: now.Add(validity),
		KeyUsage: x509.KeyUsageDigitalSignature, BasicConstraintsValid: true,
	}
}

// New creates an authority.
func New(name string) *Authority {
	key, self := NewKey(), template(pkix.Name{CommonName: name})
	self.IsCA, self.KeyUsage = true, x509.KeyUsageCertSign
	der := must(x509.CreateCertificate(rand.Reader, self, self, key.Public(), key.PrivateKey))
	a := &Authority{PEM: encode("CERTIFICATE", der), Pool: x509.NewCertPool(), certificate: must(x509.ParseCertificate(der)), key: key}
	a.Pool.AddCert(a.certificate)
	return a
}

// Issue returns a new certificate and its key, in PEM.
func (a *Authority) Issue(id Identity, usage x509.ExtKeyUsage) (certificate, key []byte) {
	k := NewKey()
	return must(a.sign(id, k.Public(), usage)), k.PEM()
}

// Sign answers a PEM certificate request.
func (a *Authority) Sign(request []byte, usage x509.ExtKeyUsage) ([]byte, error) {
	der, err := decode(request)
	if err != nil {
		return nil, err
	}
	r, err := x509.ParseCertificateRequest(der)
	if err != nil {
		return nil, err
	}
	return a.sign(Identity{r.Subject.CommonName, r.Subject.Organization, r.DNSNames, r.IPAddresses}, r.PublicKey, usage)
}

func (a *Authority) sign(id Identity, public crypto.PublicKey, usage x509.ExtKeyUsage) ([]byte, error) {
	leaf := template(id.subject())
	leaf.DNSNames, leaf.IPAddresses, leaf.ExtKeyUsage = id.DNSNames, id.IPs, []x509.ExtKeyUsage{usage}
	der, err := x509.CreateCertificate(rand.Reader, leaf, a.certificate, public, a.key.PrivateKey)
	return encode("CERTIFICATE", der), err
}

// Verify returns whom a PEM certificate names, if this authority issued it for that usage.
func (a *Authority) Verify(certificate []byte, usage x509.ExtKeyUsage) (Identity, error) {
	der, err := decode(certificate)
	if err != nil {
		return Identity{}, err
	}
	leaf, err := x509.ParseCertificate(der)
	if err != nil {
		return Identity{}, err
	}
	_, err = leaf.Verify(x509.VerifyOptions{Roots: a.Pool, KeyUsages: []x509.ExtKeyUsage{usage}})
	return Identity{Name: leaf.Subject.CommonName, Groups: leaf.Subject.Organization}, err
}

// ServerTLS is for a server that checks the certificates of clients that have one.
func (a *Authority) ServerTLS(id Identity) *tls.Config {
	return &tls.Config{
		Certificates: []tls.Certificate{must(tls.X509KeyPair(a.Issue(id, x509.ExtKeyUsageServerAuth)))},
		ClientAuth:   tls.VerifyClientCertIfGiven, ClientCAs: a.Pool,
	}
}
