package api

import (
	"net/http"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Kubelets is what the server asks of the nodes.
type Kubelets interface {
	// Healthz returns why a node's kubelet cannot be reached, if it cannot.
	Healthz(node string) error
	// Log returns the lines that a pod has printed, each with its newline.
	Log(pod *corev1.Pod, previous bool) []string
}

func (s *server) nodeHealth(r request) (any, error) {
	if _, err := s.Nodes.Get("", r.name); err != nil {
		return nil, err
	}
	if err := s.Kubelets.Healthz(r.name); err != nil {
		return nil, apierrors.NewServiceUnavailable(err.Error())
	}
	return "ok", nil
}

// podLog goes through the pod's kubelet, and so fails when that cannot be reached.
func (s *server) podLog(r request) (any, error) {
	pod, err := s.Pods.Get(r.namespace, r.name)
	if err != nil {
		return nil, err
	}
	if err := s.Kubelets.Healthz(pod.Spec.NodeName); err != nil {
		return nil, statusError(http.StatusInternalServerError, err.Error())
	}
	lines := s.Kubelets.Log(pod, r.URL.Query().Get("previous") == "true")
	count, err := number(r, "tailLines", uint64(len(lines)))
	if err != nil {
		return nil, err
	}
	text := strings.Join(lines[max(0, len(lines)-int(count)):], "")
	limit, err := number(r, "limitBytes", uint64(len(text)))
	return text[:min(len(text), int(limit))], err
}
