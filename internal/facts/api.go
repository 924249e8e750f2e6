package facts

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"

	"nodelift/internal/drain"
	"nodelift/internal/kube"
	"nodelift/internal/version"
)

// API is one snapshot of the cluster's objects.
type API struct {
	Server string
	// Release is the platform's release on the API server that answered.
	Release version.Version
	Nodes   []*corev1.Node
	PodsOn  map[string][]*corev1.Pod
	Budgets drain.Budgets
	// Events holds the events about each Node, and Taken the server's time then.
	Events map[string][]corev1.Event
	Taken  time.Time
	// ConfigMaps holds those of Layout.ConfigMaps that exist.
	ConfigMaps map[kube.ConfigMapKey]*corev1.ConfigMap
}

// Snapshot copies what the mirror holds now, and reads the platform's ConfigMaps.
func Snapshot(ctx context.Context, client *kube.Client, mirror *kube.Mirror, layout Layout) (*API, error) {
	api := &API{
		Server:     client.Server(),
		Release:    layout.Release(client.Version),
		Taken:      client.Now(),
		Events:     map[string][]corev1.Event{},
		PodsOn:     map[string][]*corev1.Pod{},
		ConfigMaps: map[kube.ConfigMapKey]*corev1.ConfigMap{},
	}
	for _, key := range layout.ConfigMaps {
		configMap, err := client.ConfigMap(ctx, key)
		if err != nil {
			return nil, err
		}
		if configMap != nil {
			api.ConfigMaps[key] = configMap
		}
	}
	events, err := client.NodeEvents(ctx)
	if err != nil {
		return nil, err
	}
	for _, e := range events {
		api.Events[e.InvolvedObject.Name] = append(api.Events[e.InvolvedObject.Name], *e)
	}
	budgets, err := mirror.Budgets()
	if err != nil {
		return nil, err
	}
	api.Budgets = drain.IndexBudgets(budgets, client.Version)
	if api.Nodes, err = mirror.Nodes(kube.AllNodes); err != nil {
		return nil, err
	}
	for _, node := range api.Nodes {
		if api.PodsOn[node.Name], err = mirror.Pods(kube.PodsOnNode(node.Name)); err != nil {
			return nil, err
		}
	}
	return api, nil
}
