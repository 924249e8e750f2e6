package facts

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"nodelift/internal/host"
	"nodelift/internal/remote"
)

// localShell runs scripts with this machine's sh, and keeps what they printed.
type localShell struct {
	host.Connection
	printed strings.Builder
}

func (s *localShell) Run(ctx context.Context, script string) (remote.Result, error) {
	output, err := exec.CommandContext(ctx, "sh", "-c", script).Output()
	s.printed.Write(output)
	return remote.Result{Stdout: output}, err
}

func TestCertificatesAreReadAndSecretsStayOnTheHost(t *testing.T) {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "node"}, NotAfter: time.Date(2031, 1, 1, 0, 0, 0, 0, time.UTC)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		t.Fatal(err)
	}
	certificate := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
	const key = "-----BEGIN EC PRIVATE KEY-----\nSECRET\n-----END EC PRIVATE KEY-----\n"
	dir := t.TempDir()
	for name, content := range map[string]string{
		"kubelet.conf": "    certificate-authority-data: " + base64.StdEncoding.EncodeToString([]byte(certificate)) +
			"\n    client-key-data: SECRET\n    token: SECRET\n    certificate-authority: gone.crt\n    client-certificate: \"current.pem\"",
		"current.pem": strings.ReplaceAll(key+certificate+key, "\n", "\r\n"),
		"cut.pem":     certificate[:100] + "\n" + key,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	shell := &localShell{}
	details := AskDetails(t.Context(), host.Host{Connection: shell}, []CertificateFile{{Path: dir + "/kubelet.conf"}, {Path: dir + "/cut.pem"}})

	if strings.Contains(shell.printed.String(), "SECRET") {
		t.Errorf("a secret travelled:\n%s", &shell.printed)
	}
	got := map[string]Certificates{}
	for _, file := range details.Certificates {
		got[filepath.Base(file.Path)] = file
	}
	for _, name := range []string{"kubelet.conf", "current.pem"} {
		if file := got[name]; file.Garbled || len(file.List) != 1 || !file.List[0].NotAfter.Equal(template.NotAfter) {
			t.Errorf("%s: %+v", name, file)
		}
	}
	if !got["gone.crt"].Missing || !got["cut.pem"].Garbled {
		t.Errorf("%+v", got)
	}
}
