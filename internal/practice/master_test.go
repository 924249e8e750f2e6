package practice_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"nodelift/internal/practice"
)

// through returns a client that tunnels through a master, with credentials of its /etc/origin/master.
func (r rig) through(host, ca, credentials string) *http.Client {
	tunnel := must(r.dial(host, "cloud-user"))
	r.Cleanup(func() { tunnel.Close() })
	dir := r.Path(host, "/etc/origin/master") + "/"
	return must(rest.HTTPClientFor(&rest.Config{
		Dial: tunnel.DialContext, Proxy: http.ProxyURL(nil),
		TLSClientConfig: rest.TLSClientConfig{CAFile: dir + ca, CertFile: dir + credentials + ".crt", KeyFile: dir + credentials + ".key"},
	}))
}

func answer(response *http.Response, err error) string {
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	return string(must(io.ReadAll(response.Body)))
}

func TestEachMasterHasItsOwnAPI(t *testing.T) {
	r := quick(t, scenario("scheduler"))
	const master2 = "master2.practice.test"
	r.sh(master2, "atomic-openshift-excluder unexclude; yum install -y atomic-openshift-master-3.8*; systemctl restart atomic-openshift-master-api")
	r.sh(master1, "systemctl stop atomic-openshift-master-api")
	client := r.through(master1, "ca.crt", "admin")
	r.contains(answer(client.Get("https://127.0.0.1:8443/version")), "Connection refused")
	r.contains(answer(client.Get("https://master.practice.test:8443/version")), "v1.8.")
	r.contains(answer(client.Get("https://master3.practice.test:8443/version")), "v1.7.")

	r.check(r.StopEtcd(master1))
	r.expect(http.StatusOK, http.MethodGet, "/healthz", "")
	r.check(r.StopEtcd(master2))
	r.contains(r.expect(http.StatusInternalServerError, http.MethodGet, "/healthz", ""), "etcd failed")
	r.unharmed()
}

func TestEtcdServesItsOwnClients(t *testing.T) {
	r := tour(t)
	call := func(credentials, method string) string {
		return answer(r.through(master1, "master.etcd-ca.crt", credentials).
			Post("https://master2.practice.test:2379/etcdserverpb."+method, "application/grpc", bytes.NewReader(make([]byte, 5))))
	}
	var snapshot []byte
	for frames := []byte(call("master.etcd-client", "Maintenance/Snapshot")); len(frames) > 0; {
		blob, _ := protowire.ConsumeBytes(frames[6:])
		snapshot, frames = append(snapshot, blob...), frames[5+binary.BigEndian.Uint32(frames[1:]):]
	}
	database := snapshot[:len(snapshot)-sha256.Size]
	if sum := sha256.Sum256(database); !bytes.HasSuffix(snapshot, sum[:]) || !bytes.Contains(database, []byte(node01)) {
		t.Error("the snapshot is not the cluster's objects and their checksum")
	}
	r.contains(call("master.etcd-client", "Cluster/MemberList"), "https://master3.practice.test:2379")
	if strings.Contains(call("admin", "Cluster/MemberList"), "master3") {
		t.Error("etcd answered a certificate of another authority")
	}
	r.check(r.StopEtcd("master2.practice.test"))
	r.contains(call("master.etcd-client", "Maintenance/Status"), "Connection refused")
	r.unharmed()
}

func TestStaticControllersLoadThePolicyAtTheirStart(t *testing.T) {
	r := tour(t)
	var pod corev1.Pod
	status := func() corev1.ContainerStatus {
		for _, pod = range r.Pods() {
			if pod.Name == "master-controllers-"+master1 {
				break
			}
		}
		return pod.Status.ContainerStatuses[0]
	}
	good, first := r.sh(master1, "cat "+policyFile), status().ContainerID
	r.check(os.WriteFile(r.Path(master1, policyFile), []byte(strings.Replace(good, "CheckVolumeBinding", "NoVolumeNodeConflict", 1)), 0o600))
	r.sh(master1, "/usr/local/bin/master-restart controllers")
	r.await("a crash loop", func() bool {
		last := status().LastTerminationState.Terminated
		return last != nil && last.ExitCode == 255 && status().RestartCount > 1
	})
	r.contains(r.expect(http.StatusOK, http.MethodGet, podPath(pod)+"/log?previous=true", ""), "Predicate type not found for NoVolumeNodeConflict")
	r.check(os.WriteFile(r.Path(master1, policyFile), []byte(good), 0o600))
	r.await("new controllers", func() bool { return status().Ready && status().ContainerID != first })
	r.unharmed()
}

func TestOldServersNameOwnersTheOldWay(t *testing.T) {
	r := quick(t, scenario("swap"))
	pod := r.podsOf("orders-db")[0]
	r.contains(fmt.Sprint(len(pod.OwnerReferences), pod.Annotations["kubernetes.io/created-by"]), "0{", `"apiVersion":"apps/v1beta1"`)
	r.expect(http.StatusOK, http.MethodGet, "/apis/apps/v1beta1/namespaces/shop/statefulsets/orders-db", "")
	r.expect(http.StatusNotFound, http.MethodGet, "/apis/apps/v1/namespaces/shop/statefulsets/orders-db", "")
	r.unharmed()
}

func TestMemoryPressureAndEvents(t *testing.T) {
	r := tour(t)
	r.check(r.SetMemoryPressure(node01, true))
	r.check(r.AddEvent(node02, "SystemOOM", "System OOM encountered", time.Minute))
	r.contains(r.expect(http.StatusOK, http.MethodGet, "/api/v1/nodes/"+node01, ""), `"type":"MemoryPressure","status":"True"`)
	r.contains(r.expect(http.StatusOK, http.MethodGet, "/api/v1/events?fieldSelector=involvedObject.kind%3DNode", ""), "NodeHasInsufficientMemory", "SystemOOM")
}

func TestStaleFilesAndStrangers(t *testing.T) {
	s := scenario("tour")
	s.StaleConfig, s.StaleAnnotations, s.Strangers = true, true, true
	t.Parallel()
	r := start(t, s, practice.Options{Dir: t.TempDir(), Speed: 3})
	if r.Node(node02).Annotations["node.openshift.io/md5sum"] == "" {
		t.Error("no annotation was left")
	}
	r.startConverted(node02)
	r.approveUntilReady(node02)
	r.contains(strings.Join(r.Violations(), "\n"), "which no kubelet made")
	for _, stale := range []bool{true, false} {
		r.await(fmt.Sprint("a file with stale=", stale), func() bool {
			file, err := os.ReadFile(r.Path(node02, "/etc/origin/node/node-config.yaml"))
			return err == nil && bytes.Contains(file, []byte("max-pods")) == stale
		})
	}
}

func TestInterceptedCalls(t *testing.T) {
	r := tour(t)
	for i, test := range []struct {
		after bool
		fault practice.Fault
	}{{false, practice.Drop}, {true, practice.Drop}, {false, practice.Fail}, {true, practice.Fail}} {
		r.Intercept(func(call practice.Call) practice.Fault {
			if call.After == test.after {
				return test.fault
			}
			return practice.Proceed
		})
		name := fmt.Sprint("made-", i)
		response, err := r.client.Post(r.server+"/api/v1/namespaces/default/configmaps", "application/json", strings.NewReader(`{"metadata":{"name":"`+name+`"}}`))
		if text := answer(response, err); (err != nil) != (test.fault == practice.Drop) || err == nil && response.StatusCode != http.StatusServiceUnavailable {
			t.Errorf("%+v: the API answered %s", test, text)
		}
		if test.fault == practice.Drop {
			out, err := run(must(r.dial(node01, "cloud-user")), "touch /tmp/"+name+"; echo done", "")
			if _, missing := os.Stat(r.Path(node01, "/tmp/"+name)); out != "" || err == nil || (missing == nil) != test.after {
				t.Errorf("%+v: output %q, error %v, the file: %v", test, out, err, missing)
			}
		}
		r.Intercept(nil)
		if status, _ := r.call(http.MethodGet, "/api/v1/namespaces/default/configmaps/"+name, ""); (status == http.StatusOK) != test.after {
			t.Errorf("%+v: reading it back gives %d", test, status)
		}
	}
}
