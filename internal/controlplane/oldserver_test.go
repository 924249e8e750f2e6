//go:build components

package controlplane

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/util/cert"

	"nodelift/actions"
	"nodelift/internal/drain"
	"nodelift/internal/event"
	"nodelift/internal/facts"
	"nodelift/internal/kube"
	"nodelift/internal/schedulerpolicy"
	"nodelift/internal/version"
	"nodelift/internal/wait"
	"nodelift/inventory"
)

// oldRelease still has the beta APIs and the policy file of OpenShift 3.
const oldRelease = "1.17.5"

func TestAgainstAnOldServer(t *testing.T) {
	plane := Start(t, oldRelease)
	plane.StartControllers(t)
	for _, test := range []struct {
		name string
		run  func(*oldCluster)
	}{
		{"a budget blocks and then lets go", budgetBlocksThenLetsGo},
		{"two budgets fail at once", twoBudgetsFailAtOnce},
		{"a budget holds pods that are not Ready", budgetHoldsUnreadyPods},
		{"DaemonSet and mirror pods stay", nodePodsStay},
		{"a certificate request is approved", certificateIsApproved},
		{"the scheduler needs its policy migrated", schedulerNeedsMigration},
	} {
		t.Run(test.name, func(t *testing.T) {
			c := &oldCluster{Plane: plane, t: t, name: strings.ToLower(strings.ReplaceAll(test.name, " ", "-"))}
			c.Create(t, "/api/v1/namespaces", &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: c.name}})
			c.node = c.addNode(c.name)
			test.run(c)
		})
	}
}

// oldCluster is a namespace and a node of the same name.
type oldCluster struct {
	*Plane
	t    *testing.T
	name string
	node *corev1.Node
}

func (c *oldCluster) addNode(name string) *corev1.Node {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"name": name}}}
	node.Status.Allocatable = corev1.ResourceList{corev1.ResourcePods: resource.MustParse("10")}
	c.AddNode(c.t, node)
	return node
}

func (c *oldCluster) pods() []*corev1.Pod {
	return List[corev1.Pod](c.t, c.Plane, "/api/v1/namespaces/"+c.name+"/pods")
}

func podSpec(node string) corev1.PodSpec {
	return corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{Name: "main", Image: "none"}}}
}

// addPod returns the pod once it has started, or is there if it never does.
func (c *oldCluster) addPod(node string, meta metav1.ObjectMeta) (pod *corev1.Pod) {
	meta.Labels = map[string]string{"app": "web"}
	c.Create(c.t, "/api/v1/namespaces/"+c.name+"/pods", &corev1.Pod{ObjectMeta: meta, Spec: podSpec(node)})
	Await(c.t, "the pod", func() bool {
		pods, _ := c.Mirror.Pods(kube.PodsOnNode(node))
		i := slices.IndexFunc(pods, func(p *corev1.Pod) bool { return p.Name == meta.Name })
		if i >= 0 {
			pod = pods[i]
		}
		return i >= 0 && (pod.Status.Phase == corev1.PodRunning || meta.Annotations[PodState] == NeverStarts)
	})
	return pod
}

func (c *oldCluster) addBudget(name string, minAvailable int) {
	c.Create(c.t, "/apis/policy/v1beta1/namespaces/"+c.name+"/poddisruptionbudgets", &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: selecting("app", "web"), MinAvailable: new(intstr.FromInt(minAvailable))},
	})
	Await(c.t, "the budget's status", func() bool {
		budgets, _ := c.Mirror.Budgets()
		return slices.ContainsFunc(budgets, func(b *policyv1.PodDisruptionBudget) bool {
			return b.Namespace == c.name && b.Name == name && b.Status.ExpectedPods > 0
		})
	})
}

// listener hands on what a step says that it is waiting for.
type listener func(missing string)

func (l listener) Waiting(_ event.Wait, missing string) { l(missing) }
func (listener) Note(string)                            {}
func (listener) Ran(event.Command)                      {}

// drain runs nodelift's own cordon and drain steps.
func (c *oldCluster) drain(waiting listener) error {
	run := &actions.Run{ID: "test", Operation: "roll", API: c.API, Mirror: c.Mirror, Consent: drain.Consent{drain.UnmanagedFlag: {drain.Everything}}}
	run.DrainTimeout, run.ReadyTimeout = time.Minute, time.Minute
	run.Emit = func(event.Event) {}
	node := run.Node(&facts.Host{Host: &inventory.Host{}, Node: c.node, Machine: &facts.Machine{}}, nil)
	must(c.t, node.Cordon().Do(c.t.Context(), waiting))
	cordoned, err := c.API.Node(c.t.Context(), c.name)
	must(c.t, err)
	if !cordoned.Spec.Unschedulable || facts.MarkOf(cordoned) == nil {
		c.t.Errorf("the node is not cordoned and marked: %+v", cordoned.ObjectMeta)
	}
	return node.Drain().Do(c.t.Context(), waiting)
}

func (c *oldCluster) expectPods(want ...string) {
	c.t.Helper()
	var names []string
	for _, pod := range c.pods() {
		if pod.DeletionTimestamp == nil {
			names = append(names, pod.Name)
		}
	}
	if !slices.Equal(names, want) {
		c.t.Errorf("the pods are %q, want %q", names, want)
	}
}

func budgetBlocksThenLetsGo(c *oldCluster) {
	c.addPod(c.name, metav1.ObjectMeta{Name: "here"})
	other := c.addPod(c.addNode(c.name+"-2").Name, metav1.ObjectMeta{Name: "there", Annotations: map[string]string{PodState: NeverReady}})
	c.addBudget("web", 1)
	held := false
	must(c.t, c.drain(func(missing string) {
		if !held && strings.Contains(missing, "held by the disruption budget "+c.name+"/web") {
			held = true
			c.expectPods("here", "there")
			must(c.t, c.SetReady(c.t.Context(), other, true))
		}
	}))
	if !held {
		c.t.Error("the drain never named the budget")
	}
	c.expectPods("there")
}

func twoBudgetsFailAtOnce(c *oldCluster) {
	c.addPod(c.name, metav1.ObjectMeta{Name: "here"})
	c.addBudget("first", 0)
	c.addBudget("second", 0)
	err := c.drain(func(missing string) { c.t.Errorf("it waited: %s", missing) })
	if _, timedOut := errors.AsType[*wait.TimeoutError](err); timedOut || !strings.Contains(fmt.Sprint(err), c.name+"/first, "+c.name+"/second") {
		c.t.Errorf("the error is %v", err)
	}
	c.expectPods("here")
}

// Later servers let both of these go, as the budget has all the healthy pods that it needs.
func budgetHoldsUnreadyPods(c *oldCluster) {
	c.addPod(c.name, metav1.ObjectMeta{Name: "healthy"})
	var pods []*corev1.Pod
	for _, state := range []string{NeverReady, NeverStarts} {
		pods = append(pods, c.addPod(c.name, metav1.ObjectMeta{Name: state, Annotations: map[string]string{PodState: state}}))
	}
	c.addBudget("web", 1)
	budgets, err := c.Mirror.Budgets()
	must(c.t, err)
	for _, pod := range pods {
		obstacle, err := drain.IndexBudgets(budgets, c.API.Version).Obstacle(pod), c.API.Evict(c.t.Context(), pod)
		if obstacle == nil || !kube.HasStatus(err, http.StatusTooManyRequests) {
			c.t.Errorf("%s: foreseen %v, answered %v", pod.Name, obstacle, err)
		}
	}
}

func nodePodsStay(c *oldCluster) {
	set := &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Name: "agent"}, Spec: appsv1.DaemonSetSpec{
		Selector: selecting("app", "web"), Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": "web"}}, Spec: podSpec("")},
	}}
	c.Create(c.t, "/apis/apps/v1/namespaces/"+c.name+"/daemonsets", set)
	c.addPod(c.name, metav1.ObjectMeta{Name: "agent", OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(set, appsv1.SchemeGroupVersion.WithKind("DaemonSet"))}})
	c.addPod(c.name, metav1.ObjectMeta{Name: "static", Annotations: map[string]string{corev1.MirrorPodAnnotationKey: "hash"}})
	c.addPod(c.name, metav1.ObjectMeta{Name: "ordinary"})
	must(c.t, c.drain(func(string) {}))
	c.expectPods("agent", "static")
}

func certificateIsApproved(c *oldCluster) {
	const collection = "/apis/certificates.k8s.io/v1beta1/certificatesigningrequests"
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(c.t, err)
	pem, err := cert.MakeCSR(key, &pkix.Name{CommonName: "system:node:" + c.name, Organization: []string{"system:nodes"}}, nil, nil)
	must(c.t, err)
	c.Create(c.t, collection, &kube.CertificateRequest{
		ObjectMeta: metav1.ObjectMeta{Name: "node"},
		Spec:       certificatesv1.CertificateSigningRequestSpec{Request: pem, Usages: []certificatesv1.KeyUsage{certificatesv1.UsageClientAuth}},
	})
	var seen []*kube.CertificateRequest
	Await(c.t, "the request", func() bool { seen, _ = c.Mirror.CertificateRequests(); return len(seen) == 1 })
	must(c.t, c.API.Approve(c.t.Context(), seen[0], "it is this node's"))
	stored := List[kube.CertificateRequest](c.t, c.Plane, collection)[0].Status.Conditions
	if len(stored) != 1 || stored[0].Type != certificatesv1.CertificateApproved || stored[0].Message != "it is this node's" {
		c.t.Errorf("the conditions are %+v", stored)
	}
	if err := c.API.Approve(c.t.Context(), seen[0], "again"); !kube.HasStatus(err, http.StatusConflict) {
		c.t.Errorf("approving a copy that is out of date: %v", err)
	}
}

// policyOf37 has the predicates and priorities that OpenShift 3.7 installs, less CheckNodeMemoryPressure and
// CheckNodeDiskPressure. Every OpenShift 3 scheduler knows those two, but this later one dies of them as well.
const policyOf37 = `{"apiVersion": "v1", "kind": "Policy",
  "predicates": [
    {"name": "NoVolumeZoneConflict"}, {"name": "MaxEBSVolumeCount"}, {"name": "MaxGCEPDVolumeCount"}, {"name": "MaxAzureDiskVolumeCount"},
    {"name": "MatchInterPodAffinity"}, {"name": "NoDiskConflict"}, {"name": "GeneralPredicates"}, {"name": "PodToleratesNodeTaints"},
    {"name": "NoVolumeNodeConflict"},
    {"name": "Region", "argument": {"serviceAffinity": {"labels": ["region"]}}}],
  "priorities": [
    {"name": "SelectorSpreadPriority", "weight": 1}, {"name": "InterPodAffinityPriority", "weight": 1}, {"name": "LeastRequestedPriority", "weight": 1},
    {"name": "BalancedResourceAllocation", "weight": 1}, {"name": "NodePreferAvoidPodsPriority", "weight": 10000},
    {"name": "NodeAffinityPriority", "weight": 1}, {"name": "TaintTolerationPriority", "weight": 1},
    {"name": "Zone", "weight": 2, "argument": {"serviceAntiAffinity": {"label": "zone"}}}]}`

func schedulerNeedsMigration(c *oldCluster) {
	dying := c.StartScheduler(c.t, "--policy-config-file="+c.Write(c.t, "old.json", policyOf37))
	ctx, cancel := context.WithTimeout(c.t.Context(), patience)
	defer cancel()
	select {
	case <-dying.Exited:
	case <-ctx.Done():
		c.t.Fatal("the scheduler lives with the old policy")
	}
	if log := dying.Tail(5); dying.ExitCode() == 0 || !strings.Contains(log, "Predicate type not found for NoVolumeNodeConflict") {
		c.t.Errorf("it exited with %d: %s", dying.ExitCode(), log)
	}

	old, err := schedulerpolicy.Parse(policyOf37)
	must(c.t, err)
	inTransit, removals := old.TakeOut([]version.Version{version.New(1, 7), version.New(1, 8), version.New(1, 9)})
	final, _ := inTransit.Settle(version.New(1, 9), removals)
	if !strings.Contains(final.String(), "CheckVolumeBinding") {
		c.t.Errorf("the migrated policy is %s", final)
	}
	for name, policy := range map[string]*schedulerpolicy.Policy{"in-transit": inTransit, "final": final} {
		c.StartScheduler(c.t, "--scheduler-name="+name, "--policy-config-file="+c.Write(c.t, name+".json", policy.String()))
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: podSpec("")}
		pod.Spec.SchedulerName, pod.Spec.NodeSelector = name, c.node.Labels
		c.Create(c.t, "/api/v1/namespaces/"+c.name+"/pods", pod)
	}
	Await(c.t, "both schedulers to place a pod", func() bool { return len(where(c.pods(), bound)) == 2 })
}
