package kube

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Topic is a set of objects that can be looked up and waited on.
type Topic string

const (
	AllNodes            Topic = "nodes"
	NodesUnderPressure  Topic = "nodes-under-pressure"
	Budgets             Topic = "budgets"
	CertificateRequests Topic = "certificate-requests"
)

// NodeNamed is the topic of one Node.
func NodeNamed(name string) Topic { return Topic("node/" + name) }

// PodsOnNode is the topic of a node's pods.
func PodsOnNode(name string) Topic { return Topic("pods-on/" + name) }

// PodsOwnedBy is the topic of a controller's pods.
func PodsOwnedBy(owner types.UID) Topic { return Topic("pods-of/" + owner) }

// Mirror is a live copy of the cluster, with one watch a resource however many nodes are in hand.
// While it is out of touch with the server, its lookups return an error beside the old data.
// Results must not be modified.
type Mirror struct {
	nodes    store[corev1.Node, *corev1.Node]
	pods     store[corev1.Pod, *corev1.Pod]
	budgets  store[policyv1.PodDisruptionBudget, *policyv1.PodDisruptionBudget]
	requests store[CertificateRequest, *CertificateRequest]

	mu          sync.Mutex
	subscribers map[Topic]map[*Subscription]bool
	// changed is nil while nobody waits for any change at all.
	changed chan struct{}
}

// MirrorOptions says what to follow besides nodes, pods and budgets.
type MirrorOptions struct {
	CertificateRequests bool
	// OnNode, if set, hears of every Node listed or changed.
	OnNode func(*corev1.Node)
}

// Mirror lists the cluster and then follows it until ctx ends.
func (c *Client) Mirror(ctx context.Context, options MirrorOptions) (*Mirror, error) {
	m := &Mirror{subscribers: map[Topic]map[*Subscription]bool{}}
	stores := []follower{
		bind(m, &m.nodes, c, nodesPath, nodeTopics, options.OnNode),
		bind(m, &m.pods, c, podsPath, podTopics, nil),
		bind(m, &m.budgets, c, "/apis/"+c.groupVersion("policy", 21)+"/poddisruptionbudgets", under[*policyv1.PodDisruptionBudget](Budgets), nil),
	}
	if options.CertificateRequests {
		stores = append(stores, bind(m, &m.requests, c, c.certificatesPath(), requestTopics, nil))
	}
	positions := make([]string, len(stores))
	lists, listing := errgroup.WithContext(ctx)
	for i, s := range stores {
		lists.Go(func() (err error) {
			positions[i], err = s.relist(listing)
			return err
		})
	}
	if err := lists.Wait(); err != nil {
		return nil, err
	}
	for i, s := range stores {
		go s.follow(ctx, positions[i])
	}
	return m, nil
}

// follower is a store of any type.
type follower interface {
	relist(ctx context.Context) (position string, err error)
	follow(ctx context.Context, position string)
}

func bind[T any, P object[T]](m *Mirror, s *store[T, P], c *Client, path string, topics func(P) []Topic, observe func(P)) follower {
	s.client, s.path, s.topics, s.observe, s.wake = c, path, topics, observe, m.wake
	return s
}

func under[P any](topic Topic) func(P) []Topic {
	return func(P) []Topic { return []Topic{topic} }
}

func nodeTopics(node *corev1.Node) []Topic {
	topics := []Topic{AllNodes, NodeNamed(node.Name)}
	if HasCondition(node, corev1.NodeMemoryPressure) {
		topics = append(topics, NodesUnderPressure)
	}
	return topics
}

// requestTopics leaves out those that are decided, of which a large run piles up thousands.
func requestTopics(request *CertificateRequest) []Topic {
	if len(request.Status.Conditions) > 0 {
		return nil
	}
	return []Topic{CertificateRequests}
}

func podTopics(pod *corev1.Pod) []Topic {
	topics := []Topic{PodsOnNode(pod.Spec.NodeName)}
	if owner := Controller(pod); owner.UID != "" {
		topics = append(topics, PodsOwnedBy(owner.UID))
	}
	return topics
}

// Nodes returns the Nodes under AllNodes or NodesUnderPressure.
func (m *Mirror) Nodes(topic Topic) ([]*corev1.Node, error) { return m.nodes.lookup(topic) }

// Node returns the Node of that name.
func (m *Mirror) Node(name string) (*corev1.Node, error) {
	nodes, err := m.nodes.lookup(NodeNamed(name))
	if len(nodes) == 0 {
		return nil, cmp.Or(err, fmt.Errorf("the Node %s has been deleted", name))
	}
	return nodes[0], err
}

// Pods returns the pods under PodsOnNode or PodsOwnedBy.
func (m *Mirror) Pods(topic Topic) ([]*corev1.Pod, error) { return m.pods.lookup(topic) }

// PodsByNode returns all pods as of one moment, the unscheduled ones under "".
func (m *Mirror) PodsByNode() (map[string][]*corev1.Pod, error) {
	m.pods.mu.RLock()
	defer m.pods.mu.RUnlock()
	on := map[string][]*corev1.Pod{}
	for _, pod := range m.pods.items {
		on[pod.Spec.NodeName] = append(on[pod.Spec.NodeName], pod)
	}
	for _, pods := range on {
		slices.SortFunc(pods, byName)
	}
	return on, m.pods.stale
}

// Budgets returns every disruption budget.
func (m *Mirror) Budgets() ([]*policyv1.PodDisruptionBudget, error) { return m.budgets.lookup(Budgets) }

// CertificateRequests returns the requests that are pending.
func (m *Mirror) CertificateRequests() ([]*CertificateRequest, error) {
	return m.requests.lookup(CertificateRequests)
}
