package facts

import (
	"bytes"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"path"
	"strings"
	"time"

	"nodelift/internal/host"
)

// CertificateFile is a PEM file or a kubeconfig that a restart loads.
type CertificateFile struct {
	Path string
	// Optional marks a file that a healthy host may lack.
	Optional bool
}

// Certificates is what one file holds.
type Certificates struct {
	CertificateFile
	Missing bool
	// Garbled is true when something that should be a certificate does not parse.
	Garbled bool
	List    []Certificate
}

// Certificate is the part of one that preflight judges.
type Certificate struct {
	Subject             string
	Authority           bool
	NotBefore, NotAfter time.Time
}

// publicParts prints only certificates and their paths. Keys and tokens share these files, and stay on the host.
const publicParts = `inside=; while read -r word value rest || [ -n "$word" ]; do case "$word $value" in
'-----BEGIN CERTIFICATE-----'*) inside=1; echo "$word $value";;
'-----END CERTIFICATE-----'*) inside=; echo "$word $value";;
-----*) inside=;;
'certificate-authority-data: '*|'client-certificate-data: '*) echo "data $value";;
'certificate-authority: '*|'client-certificate: '*) echo "file $value";;
*) [ -z "$inside" ] || echo "$word";;
esac; done <`

func certificateProbes(files []CertificateFile) host.Probes {
	probes := host.Probes{}
	for _, file := range files {
		probes[file.Path] = "[ -f " + host.Quote(file.Path) + " ] && { " + publicParts + host.Quote(file.Path) + "; }"
	}
	return probes
}

// parseCertificates also returns the files that a kubeconfig refers to.
func parseCertificates(file CertificateFile, answer host.Answer) (found Certificates, referred []CertificateFile) {
	found = Certificates{CertificateFile: file, Missing: !answer.OK}
	var pems []byte
	for line := range strings.Lines(answer.Text) {
		kind, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch value = strings.Trim(value, `"'`); {
		case kind == "data":
			decoded, err := base64.StdEncoding.DecodeString(value)
			pems, found.Garbled = append(append(pems, decoded...), '\n'), found.Garbled || err != nil
		case kind == "file" && path.IsAbs(value):
			referred = append(referred, CertificateFile{Path: value})
		case kind == "file" && value != "":
			referred = append(referred, CertificateFile{Path: path.Join(path.Dir(file.Path), value)})
		default:
			pems = append(pems, line...)
		}
	}
	for block, rest := pem.Decode(pems); block != nil; block, rest = pem.Decode(rest) {
		if c, err := x509.ParseCertificate(block.Bytes); err == nil {
			found.List = append(found.List, Certificate{Subject: c.Subject.String(), Authority: c.IsCA, NotBefore: c.NotBefore, NotAfter: c.NotAfter})
		}
	}
	found.Garbled = found.Garbled || len(found.List) < bytes.Count(pems, []byte("BEGIN CERTIFICATE"))
	return found, referred
}
