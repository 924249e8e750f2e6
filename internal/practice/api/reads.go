package api

import (
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/watch"
)

// serveReads serves get, list and watch, and returns the path of the collection.
func serveReads[T Object](s *server, t *Table[T], inNamespaces bool) string {
	groupVersion := t.kind.GroupVersion().String()
	s.resources[groupVersion] = append(s.resources[groupVersion], metav1.APIResource{
		Name: t.resource, Kind: t.kind.Kind, Namespaced: inNamespaces, Verbs: []string{"get", "list", "watch"},
	})
	// Kubernetes 1.10 knows nothing of bookmarks, and ignores a request for them.
	parameters := []string{"labelSelector", "fieldSelector", "limit", "watch", "resourceVersion", "timeoutSeconds", "allowWatchBookmarks"}
	collection := groupPath(groupVersion) + "/" + t.resource
	s.handle("GET "+collection, t.serveList, parameters...)
	if inNamespaces {
		collection = groupPath(groupVersion) + "/namespaces/{namespace}/" + t.resource
		s.handle("GET "+collection, t.serveList, parameters...)
	}
	s.handle("GET "+collection+"/{name}", func(r request) (any, error) { return t.Get(r.namespace, r.name) }, "resourceVersion")
	return collection
}

func selectableFields(object Object) fields.Set {
	set := fields.Set{"metadata.name": object.GetName(), "metadata.namespace": object.GetNamespace()}
	switch o := object.(type) {
	case *corev1.Pod:
		set["spec.nodeName"], set["status.phase"] = o.Spec.NodeName, string(o.Status.Phase)
	case *corev1.Node:
		set["spec.unschedulable"] = strconv.FormatBool(o.Spec.Unschedulable)
	case *corev1.Event:
		about := o.InvolvedObject
		set["involvedObject.kind"], set["involvedObject.name"] = about.Kind, about.Name
		set["involvedObject.namespace"], set["involvedObject.uid"] = about.Namespace, string(about.UID)
		set["reason"], set["type"] = o.Reason, o.Type
	}
	return set
}

func (t *Table[T]) filter(r request) (func(T) bool, error) {
	byLabel, err := labels.Parse(r.URL.Query().Get("labelSelector"))
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	byField, err := fields.ParseSelector(r.URL.Query().Get("fieldSelector"))
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	for _, requirement := range byField.Requirements() {
		if !selectableFields(t.blank()).Has(requirement.Field) {
			return nil, apierrors.NewBadRequest("field label not supported: " + requirement.Field)
		}
	}
	return func(object T) bool {
		return (r.namespace == "" || r.namespace == object.GetNamespace()) &&
			byLabel.Matches(labels.Set(object.GetLabels())) && (byField.Empty() || byField.Matches(selectableFields(object)))
	}, nil
}

type list[T Object] struct {
	metav1.TypeMeta
	Metadata metav1.ListMeta `json:"metadata"`
	Items    []T             `json:"items"`
}

func (t *Table[T]) serveList(r request) (any, error) {
	selected, err := t.filter(r)
	if err != nil {
		return nil, err
	}
	if watching, _ := strconv.ParseBool(r.URL.Query().Get("watch")); watching {
		return t.serveWatch(r, selected)
	}
	objects, version := t.snapshot()
	answer := list[T]{
		TypeMeta: metav1.TypeMeta{Kind: t.kind.Kind + "List", APIVersion: t.kind.GroupVersion().String()},
		Metadata: metav1.ListMeta{ResourceVersion: strconv.FormatUint(version, 10)},
		Items:    []T{},
	}
	for _, object := range objects {
		if selected(object) {
			answer.Items = append(answer.Items, object)
		}
	}
	return answer, nil
}

type watchEvent struct {
	Type   watch.EventType `json:"type"`
	Object any             `json:"object"`
}

func (t *Table[T]) serveWatch(r request, selected func(T) bool) (any, error) {
	version, err := number(r, "resourceVersion", 0)
	if err != nil {
		return nil, err
	}
	seconds, err := number(r, "timeoutSeconds", 3600)
	if err != nil {
		return nil, err
	}
	var initial []event[T]
	if version == 0 {
		var objects []T
		objects, version = t.snapshot()
		for _, object := range objects {
			initial = append(initial, event[T]{kind: watch.Added, version: version, now: object})
		}
	}
	return stream(func(w http.ResponseWriter) {
		out, expired := json.NewEncoder(w), time.After(time.Duration(seconds)*time.Second)
		for {
			events, more, tooOld := t.since(version)
			if tooOld != nil {
				_ = out.Encode(watchEvent{watch.Error, statusOf(tooOld)})
				return
			}
			for _, e := range append(initial, events...) {
				version = e.version
				if kind, visible := e.seenThrough(selected); visible && out.Encode(watchEvent{kind, e.now}) != nil {
					return
				}
			}
			initial = nil
			w.(http.Flusher).Flush()
			select {
			case <-more:
			case <-expired:
				return
			case <-r.Context().Done():
				return
			}
		}
	}), nil
}

// seenThrough returns what an event is to a watch with a selector, which objects enter and leave.
func (e event[T]) seenThrough(selected func(T) bool) (watch.EventType, bool) {
	was, is := e.kind != watch.Added && selected(e.old), e.kind != watch.Deleted && selected(e.now)
	switch {
	case was && is:
		return watch.Modified, true
	case is:
		return watch.Added, true
	}
	return watch.Deleted, was
}

func number(r request, parameter string, fallback uint64) (uint64, error) {
	text := r.URL.Query().Get(parameter)
	if text == "" {
		return fallback, nil
	}
	n, err := strconv.ParseUint(text, 10, 32)
	if err != nil {
		return 0, apierrors.NewBadRequest("invalid " + parameter + ": " + text)
	}
	return n, nil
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
