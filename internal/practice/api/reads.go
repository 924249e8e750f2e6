package api

import (
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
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
