//go:build components

package controlplane

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"nodelift/internal/kube"
	"nodelift/internal/version"
)

// patience bounds a wait for something that is bound to happen. No verdict rests on it.
const patience = 2 * time.Minute

// Plane is one etcd and one API server.
type Plane struct {
	// API and Mirror are nodelift's own client, as an administrator.
	API    *kube.Client
	Mirror *kube.Mirror

	bin, dir, kubeconfig string
	// insecurePorts is true for releases that open a plain port on every address unless told not to.
	insecurePorts bool
	server        string
	http          *http.Client
}

// Start runs a control plane of an exact Kubernetes release until the test ends.
func Start(t *testing.T, release string) *Plane {
	t.Helper()
	ports := freePorts(t, 3)
	p := &Plane{
		bin: install(t, "kubernetes-server", release), dir: t.TempDir(), server: "https://127.0.0.1:" + ports[2],
		insecurePorts: version.Of(release).Before(version.New(1, 20)),
	}
	clients, peers := "http://127.0.0.1:"+ports[0], "http://127.0.0.1:"+ports[1]
	start(t, filepath.Join(install(t, "etcd", etcdVersion), "etcd"), "--data-dir="+filepath.Join(p.dir, "etcd"), "--unsafe-no-fsync",
		"--listen-client-urls="+clients, "--advertise-client-urls="+clients,
		"--listen-peer-urls="+peers, "--initial-advertise-peer-urls="+peers, "--initial-cluster=default="+peers).awaitLog(t, "ready to serve client requests")

	certificate, key, err := cert.GenerateSelfSignedCertKey("localhost", []net.IP{net.IPv4(127, 0, 0, 1)}, nil)
	must(t, err)
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	must(t, err)
	token, signer := rand.Text(), p.Write(t, "signing.key", string(signingKey))
	args := []string{
		"--etcd-servers=" + clients, "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port=" + ports[2],
		"--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.96.0.0/24", "--cert-dir=" + p.dir,
		"--tls-cert-file=" + p.Write(t, "server.crt", string(certificate)), "--tls-private-key-file=" + p.Write(t, "server.key", string(key)),
		"--token-auth-file=" + p.Write(t, "tokens.csv", token+",admin,1,system:masters\n"), "--authorization-mode=RBAC",
		// These would wait for controllers that do not run here.
		"--disable-admission-plugins=ServiceAccount,TaintNodesByCondition,StorageObjectInUseProtection",
	}
	if p.insecurePorts {
		args = append(args, "--insecure-port=0")
	} else {
		args = append(args, "--service-account-issuer="+p.server, "--service-account-key-file="+signer, "--service-account-signing-key-file="+signer)
	}
	start(t, filepath.Join(p.bin, "kube-apiserver"), args...).awaitLog(t, "Serving securely")

	p.kubeconfig = filepath.Join(p.dir, "admin.conf")
	must(t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:  map[string]*clientcmdapi.Cluster{"test": {Server: p.server, CertificateAuthorityData: certificate}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{"admin": {Token: token}},
		Contexts:  map[string]*clientcmdapi.Context{"test": {Cluster: "test", AuthInfo: "admin"}}, CurrentContext: "test",
	}, p.kubeconfig))
	p.connect(t)
	return p
}

func (p *Plane) connect(t *testing.T) {
	t.Helper()
	config, err := kube.LoadConfig(p.kubeconfig)
	must(t, err)
	p.http, err = rest.HTTPClientFor(config)
	must(t, err)
	Await(t, "the API server", func() bool {
		return p.Do(t.Context(), http.MethodGet, "/healthz", nil, nil) == nil && p.Do(t.Context(), http.MethodGet, "/api/v1/namespaces/default", nil, nil) == nil
	})
	p.API, err = kube.Connect(t.Context(), config)
	must(t, err)
	p.Mirror, err = p.API.Mirror(t.Context(), kube.MirrorOptions{CertificateRequests: true})
	must(t, err)
}

// StartControllers runs the controllers of workloads and disruption budgets.
func (p *Plane) StartControllers(t *testing.T) {
	t.Helper()
	p.startClient(t, "kube-controller-manager", "--controllers=deployment,replicaset,statefulset,job,disruption")
}

// StartScheduler runs the scheduler, with any further flags.
func (p *Plane) StartScheduler(t *testing.T, flags ...string) *Process {
	t.Helper()
	return p.startClient(t, "kube-scheduler", flags...)
}

func (p *Plane) startClient(t *testing.T, program string, flags ...string) *Process {
	t.Helper()
	flags = append(flags, "--kubeconfig="+p.kubeconfig, "--leader-elect=false", "--secure-port=0", "--kube-api-qps=1000", "--kube-api-burst=1000")
	if p.insecurePorts {
		flags = append(flags, "--port=0")
	}
	return start(t, filepath.Join(p.bin, program), flags...)
}

// Write puts a file beside the control plane's own, and returns its path.
func (p *Plane) Write(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(p.dir, name)
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// Do makes any request in JSON. Either of in and out may be nil; a PATCH is a merge patch.
func (p *Plane) Do(ctx context.Context, method, path string, in, out any) error {
	var body []byte
	if in != nil {
		var err error
		if body, err = json.Marshal(in); err != nil {
			return err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, p.server+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	response, err := p.http.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	switch {
	case response.StatusCode/100 != 2:
		return fmt.Errorf("%s %s: %s: %s", method, path, response.Status, strings.TrimSpace(string(reply)))
	case err != nil || out == nil:
		return err
	}
	return json.Unmarshal(reply, out)
}

// Create posts an object to a collection, and fills it in from the reply.
func (p *Plane) Create(t *testing.T, collection string, object any) {
	t.Helper()
	must(t, p.Do(t.Context(), http.MethodPost, collection, object, object))
}

// List returns the objects of a collection.
func List[T any](t *testing.T, p *Plane, collection string) []*T {
	t.Helper()
	var list struct{ Items []*T }
	must(t, p.Do(t.Context(), http.MethodGet, collection, nil, &list))
	return list.Items
}

// Await repeats a probe until it succeeds.
func Await(t *testing.T, what string, probe func() bool) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for pause := 40 * time.Millisecond; !probe(); pause = min(2*pause, 400*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up after %s waiting for %s", patience, what)
		}
		time.Sleep(pause)
	}
}
