package session

import (
	"sync"

	corev1 "k8s.io/api/core/v1"

	"nodelift/internal/event"
	"nodelift/internal/facts"
	"nodelift/internal/kube"
)

// nodeBoard turns changes of Nodes into events about hosts. A mere heartbeat is no change.
type nodeBoard struct {
	log    *event.Log
	layout facts.Layout

	mu     sync.Mutex
	hostOf map[string]string
	latest map[string]event.Node
}

func newNodeBoard(log *event.Log, layout facts.Layout) *nodeBoard {
	return &nodeBoard{log: log, layout: layout, hostOf: map[string]string{}, latest: map[string]event.Node{}}
}

// follow starts reporting the Node as that host's.
func (b *nodeBoard) follow(node, host string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.hostOf[node] != host {
		b.hostOf[node] = host
		b.report(node)
	}
}

func (b *nodeBoard) update(node *corev1.Node) {
	state := event.Node{Name: node.Name, Version: b.layout.Running(node).String(), Ready: kube.NodeReady(node), Cordoned: node.Spec.Unschedulable}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.latest[node.Name] != state {
		b.latest[node.Name] = state
		b.report(node.Name)
	}
}

func (b *nodeBoard) report(node string) {
	if host, followed := b.hostOf[node]; followed {
		state := b.latest[node]
		b.log.Emit(event.Event{Type: event.NodeStatus, Host: host, Message: state.String(), Node: &state})
	}
}

// close ends the reports, so that none follows the run's last event.
func (b *nodeBoard) close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	clear(b.hostOf)
}
