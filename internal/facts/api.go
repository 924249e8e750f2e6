package facts

import (
	"context"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"

	"nodelift/internal/forecast"
	"nodelift/internal/kube"
	"nodelift/internal/version"
)

// API is one snapshot of the cluster's objects.
type API struct {
	Server string
	// Release is the platform's release on the API server that answered.
	Release  version.Version
	Nodes    []*corev1.Node
	PodsOn   map[string][]*corev1.Pod
	Forecast *forecast.Forecaster
	// Events holds the events about each Node, and Taken the server's time then.
	Events map[string][]corev1.Event
	Taken  time.Time
	// ClockLead is how far the server's clock is ahead of this machine's, to about a second.
	ClockLead time.Duration
	// ConfigMaps holds those of Layout.ConfigMaps that exist.
	ConfigMaps map[kube.ConfigMapKey]*corev1.ConfigMap
}

// Snapshot copies what the mirror holds now, and reads the platform's ConfigMaps.
func Snapshot(ctx context.Context, client *kube.Client, mirror *kube.Mirror, layout Layout) (*API, error) {
	running, err := client.ServerVersion(ctx) // an earlier hop of this run may have changed it
	if err != nil {
		return nil, err
	}
	api := &API{
		Server:     client.Server(),
		Release:    layout.Release(running),
		Taken:      client.Now(),
		ClockLead:  time.Until(client.Now()),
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
	if api.Nodes, err = mirror.Nodes(kube.AllNodes); err != nil {
		return nil, err
	}
	for _, node := range api.Nodes {
		if api.PodsOn[node.Name], err = mirror.Pods(kube.PodsOnNode(node.Name)); err != nil {
			return nil, err
		}
	}
	api.Forecast, err = api.forecaster(ctx, client, mirror)
	return api, err
}

func (api *API) forecaster(ctx context.Context, client *kube.Client, mirror *kube.Mirror) (_ *forecast.Forecaster, err error) {
	s := forecast.Snapshot{Server: client.Version, Nodes: api.Nodes, PodsOn: maps.Clone(api.PodsOn), Now: api.Taken}
	if s.PodsOn[""], err = mirror.Pods(kube.PodsOnNode("")); err != nil {
		return nil, err
	}
	if s.Budgets, err = mirror.Budgets(); err != nil {
		return nil, err
	}
	if s.Volumes, s.Claims, err = client.Volumes(ctx); err != nil {
		return nil, err
	}
	for _, node := range api.Nodes {
		if mark := MarkOf(node); mark != nil && !mark.WasCordoned {
			s.Reopening = append(s.Reopening, node.Name)
		}
	}
	return forecast.New(s), nil
}
