//go:build lab

package e2e

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"nodelift/internal/finding"
	"nodelift/internal/lab"
)

const ordinaryWorkloads = `
apiVersion: v1
kind: PersistentVolume
metadata: {name: db}
spec:
  capacity: {storage: 1Mi}
  accessModes: [ReadWriteOnce]
  claimRef: {namespace: default, name: data-db-0}
  local: {path: /opt}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [w2]}]}]}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  serviceName: db
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec: {containers: [{name: db, image: "lab.invalid/k8s/workload:1", volumeMounts: [{name: data, mountPath: /data}]}]}
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: ingress}
spec:
  selector: {matchLabels: {app: ingress}}
  template:
    metadata: {labels: {app: ingress}}
    spec:
      containers: [{name: ingress, image: "lab.invalid/k8s/workload:1", ports: [{containerPort: 80, hostPort: 80}], volumeMounts: [{name: scratch, mountPath: /scratch}]}]
      volumes: [{name: scratch, emptyDir: {}}]
`

const (
	adminKubectl = "kubectl --kubeconfig /etc/kubernetes/admin.conf --cache-dir /run/kubectl "
	apiServerLog = "cat /var/log/pods/kube-system_kube-apiserver-*/kube-apiserver/*.log"
	// The policy lies under pki, which the API server has mounted.
	auditPolicy = "/etc/kubernetes/pki/audit.yaml"
	controllers = "/etc/kubernetes/manifests/kube-controller-manager.yaml"
	aptSource   = "/etc/apt/sources.list.d/kubernetes.list"
)

// usePerMinorRepository gives a node one repository for each minor, as pkgs.k8s.io has, and a source that names only the present one.
func (c realCluster) usePerMinorRepository(node string) {
	c.on(node, `set -e
for minor in 1.32 1.33 1.34; do
	dir=/srv/mirror/core:/stable:/v$minor/deb
	mkdir -p $dir && ln -s /srv/repo/*_$minor.*.deb $dir
	awk -v RS= -v ORS='\n\n' "/Version: $minor/" /srv/repo/Packages >$dir/Packages
done
: >/etc/apt/sources.list
echo 'deb [trusted=yes] file:/srv/mirror/core:/stable:/v1.32/deb/ /' >`+aptSource+`
apt-get -qq update
echo 'APT::Update::Post-Invoke-Success {"touch /var/lib/apt/update-stamp";};' >/etc/apt/apt.conf.d/15update-stamp`)
}

// startAuditing has the API server log the administrator's requests, by flags that are in its manifest only.
// The controller manager is stopped meanwhile, or it would take the silence for failed nodes.
func (c realCluster) startAuditing() {
	c.on("cp1", "mv "+controllers+" /root/controllers")
	c.kubectl("-n kube-system wait pod/kube-controller-manager-cp1 --for=delete --timeout=4m")
	c.on("cp1", `set -e
printf 'apiVersion: audit.k8s.io/v1\nkind: Policy\nrules: [{level: Metadata, users: [kubernetes-admin]}]\n' >`+auditPolicy+`
sed 's#^    - kube-apiserver$#&\n    - --audit-log-path=-\n    - --audit-policy-file=`+auditPolicy+`#' /etc/kubernetes/manifests/kube-apiserver.yaml >/root/manifest
mv /root/manifest /etc/kubernetes/manifests/kube-apiserver.yaml`)
}

func (c realCluster) awaitAuditing() {
	c.t.Helper()
	for deadline := time.Now().Add(4 * time.Minute); ; time.Sleep(2 * time.Second) {
		_, err := c.Kubectl(c.t.Context(), "get", "--raw", "/readyz")
		if err == nil && c.on("cp1", apiServerLog+" | grep -c audit.k8s.io/v1 || true") != "0" {
			break
		}
		if time.Now().After(deadline) {
			c.t.Fatal("the API server is not back with an audit log:", err)
		}
	}
	c.on("cp1", "mv /root/controllers "+controllers)
	c.kubectl("-n kube-system wait pod/kube-controller-manager-cp1 --for=create --timeout=4m")
	c.kubectl("-n kube-system wait pods -l tier=control-plane --for=condition=Ready --timeout=4m")
}

// auditedVerbs counts nodelift's requests by verb.
func (c realCluster) auditedVerbs() map[string]int {
	verbs := map[string]int{}
	for line := range strings.Lines(c.on("cp1", apiServerLog+` | grep '"stage":"RequestReceived"' | cut -d' ' -f4-`)) {
		var request struct{ Verb, UserAgent string }
		if err := json.Unmarshal([]byte(line), &request); err != nil {
			c.t.Fatal(err, line)
		}
		if request.UserAgent == "nodelift" {
			verbs[request.Verb]++
		}
	}
	return verbs
}

// allFiles leaves out only what a running node writes by itself.
func (c realCluster) allFiles() map[string][]string {
	files := map[string][]string{}
	for _, node := range labNodes {
		files[node] = strings.Split(c.on(node, `find /etc /home /root /srv /tmp /usr/local /var -xdev `+
			`\( -path /var/log/pods -o -path /var/log/containers -o -path /var/log/journal -o -path /var/log/lastlog -o -path /var/log/wtmp `+
			`-o -path /var/lib/etcd -o -path /var/lib/containerd -o -path /var/lib/kubelet/pods \) -prune `+
			`-o -type d -printf '%p %m %U\n' -o -printf '%p %s %C@\n'`), "\n")
	}
	return files
}

func TestLabPreflightPassesAHealthyClusterAndChangesNothing(t *testing.T) {
	c := startLabAs(t, lab.Quick)
	c.on("cp1", adminKubectl+"create -f - <<'END'"+ordinaryWorkloads+"END")
	c.usePerMinorRepository("w1")
	c.on("cp1", adminKubectl+"rollout status --timeout=120s statefulset/db deployment/ingress")
	c.startAuditing()
	c.awaitAuditing()
	before := c.allFiles()

	c.nodelift("check", "--limit", "cp1", "-o", "json").exits(3).finds(finding.Blocker, "node-config", "cp1", "kube-apiserver.yaml: --audit-log-path")
	c.on("cp1", adminKubectl+`-n kube-system get configmap kubeadm-config -o yaml | sed 's#apiServer: {}#apiServer: {extraArgs: [{name: audit-log-path, value: "-"}, {name: audit-policy-file, value: `+
		auditPolicy+`}]}#' | `+adminKubectl+"replace -f -")

	check := c.nodelift("check", "-o", "json").exits(0)
	for _, f := range check.findings() {
		t.Logf("%s %s %s: %s | %q", f.Severity, f.Check, f.Host, f.Summary, f.Evidence)
		// The one true warning: a pod on a local volume has to wait for its node.
		if f.Severity == finding.Warning && (f.Check != "capacity" || f.Host != "w2" || !strings.Contains(f.Evidence, "default/db-0 has nowhere to go")) {
			t.Errorf("a false warning: %+v", f)
		}
	}
	check.finds(finding.Warning, "capacity", "w2", "default/db-0").
		finds(finding.OK, "packages", "w1", "kubelet "+lab.NextVersion).
		finds(finding.OK, "images", "cp1", "kube-apiserver:v"+lab.NextVersion).
		finds(finding.OK, "etcd", "", "the leader")
	c.nodelift("plan", "--to", "1.33").exits(0).says(aptSource, "-deb [trusted=yes] file:/srv/mirror/core:/stable:/v1.32/deb/ /", "+deb [trusted=yes] file:/srv/mirror/core:/stable:/v1.33/deb/ /")

	if diff := cmp.Diff(before, c.allFiles()); diff != "" {
		t.Errorf("files changed:\n%s", diff)
	}
	verbs := c.auditedVerbs()
	t.Log("nodelift's requests:", verbs)
	for verb := range verbs {
		if verb != "get" && verb != "list" && verb != "watch" {
			t.Errorf("nodelift sent %d %s requests", verbs[verb], verb)
		}
	}
	if verbs["list"] == 0 {
		t.Error("the audit log has none of nodelift's requests, so it shows nothing")
	}
}
