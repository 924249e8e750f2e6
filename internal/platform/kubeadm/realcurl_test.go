//go:build components

package kubeadm

import (
	"context"
	"encoding/pem"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"testing"

	"nodelift/internal/facts"
	"nodelift/internal/host"
	"nodelift/internal/remote"
)

// curlOnly is a host whose only program is the real curl, so that no container runtime is asked.
type curlOnly struct {
	host.Connection
	dir string
}

func (h curlOnly) Run(ctx context.Context, script string) (remote.Result, error) {
	cmd := exec.CommandContext(ctx, "sh", "-c", script)
	cmd.Env = []string{"PATH=" + h.dir, "CURL_CA_BUNDLE=" + h.dir + "/ca.pem"}
	output, err := cmd.Output()
	return remote.Result{Stdout: output}, err
}

func TestRealCurlTellsAnAbsentImageFromARefusal(t *testing.T) {
	routes := http.NewServeMux()
	routes.Handle("HEAD /v2/k8s/kube-proxy/manifests/v1.33.4", http.RedirectHandler("/stored", http.StatusTemporaryRedirect))
	routes.HandleFunc("HEAD /stored", func(http.ResponseWriter, *http.Request) {})
	routes.HandleFunc("/v2/private/", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })
	registry := httptest.NewTLSServer(routes)
	defer registry.Close()
	dir := t.TempDir()
	curl, err := exec.LookPath("curl")
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: registry.Certificate().Raw})
	if err := errors.Join(err, os.Symlink(curl, dir+"/curl"), os.WriteFile(dir+"/ca.pem", ca, 0o600)); err != nil {
		t.Fatal(err)
	}

	at := registry.Listener.Addr().String()
	images := facts.AskImages(t.Context(), host.Host{Connection: curlOnly{dir: dir}}, Platform{}.Layout(),
		[]string{at + "/k8s/kube-proxy:v1.33.4", at + "/k8s/kube-proxy:v1.33.5", at + "/private/kube-proxy:v1.33.4"})
	for i, image := range images {
		if image.Found != (i == 0) || image.Absent != (i == 1) {
			t.Errorf("%+v", image)
		}
	}
}
