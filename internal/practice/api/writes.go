package api

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	certificates "k8s.io/api/certificates/v1beta1"
	corev1 "k8s.io/api/core/v1"
	policy "k8s.io/api/policy/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// decodeAs reads the body, which must be of that kind and belong at the request's path.
func (r request) decodeAs(kind schema.GroupVersionKind, object Object) error {
	if err := r.decode(object); err != nil {
		return err
	}
	switch sent := object.GetObjectKind().GroupVersionKind(); {
	case !sent.Empty() && sent != kind:
		return apierrors.NewBadRequest(fmt.Sprintf("no kind %q is registered for version %q", sent.Kind, sent.GroupVersion()))
	case r.name != "" && object.GetName() != r.name:
		return apierrors.NewBadRequest("the name of the object does not match the name on the URL")
	case object.GetNamespace() != "" && object.GetNamespace() != r.namespace:
		return apierrors.NewBadRequest("the namespace of the provided object does not match the namespace sent on the request")
	}
	object.SetNamespace(r.namespace)
	object.GetObjectKind().SetGroupVersionKind(kind)
	return nil
}

func (r request) deleteOptions() (*metav1.DeleteOptions, error) {
	options := &metav1.DeleteOptions{}
	if len(r.body) == 0 {
		return options, nil
	}
	return options, r.decode(options)
}

func success(code int32) metav1.Status {
	return metav1.Status{TypeMeta: statusKind, Status: metav1.StatusSuccess, Code: code}
}

func create[T Object](t *Table[T], prepare func(T)) handler {
	return func(r request) (any, error) {
		object := t.blank()
		if err := r.decodeAs(t.kind, object); err != nil {
			return nil, err
		}
		prepare(object)
		return t.Create(object)
	}
}

func remove[T Object](t *Table[T]) handler {
	return func(r request) (any, error) {
		options, err := r.deleteOptions()
		if err != nil {
			return nil, err
		}
		return success(http.StatusOK), t.Remove(r.namespace, r.name, options.Preconditions)
	}
}

func (s *server) replaceConfigMap(r request) (any, error) {
	var sent corev1.ConfigMap
	if err := r.decodeAs(s.ConfigMaps.kind, &sent); err != nil {
		return nil, err
	}
	return s.ConfigMaps.Update(r.namespace, r.name, func(configMap *corev1.ConfigMap) error {
		*configMap = sent
		return nil
	})
}

// patchNode treats a strategic patch as a merge patch. For a node's labels,
// annotations and spec they are the same, directives apart.
func (s *server) patchNode(r request) (any, error) {
	kind := types.PatchType(r.Header.Get("Content-Type"))
	if kind != types.MergePatchType && (kind != types.StrategicMergePatchType || bytes.Contains(r.body, []byte(`{"$`))) {
		return nil, refusal{statusError(http.StatusUnsupportedMediaType, "only plain merge and strategic merge patches are simulated")}
	}
	return s.Nodes.Update("", r.name, func(node *corev1.Node) error {
		document, err := json.Marshal(node)
		if err == nil {
			document, err = jsonpatch.MergePatch(document, r.body)
		}
		var patched corev1.Node
		if err == nil {
			err = json.Unmarshal(document, &patched)
		}
		if err != nil {
			return apierrors.NewBadRequest(err.Error())
		}
		node.ObjectMeta, node.Spec = patched.ObjectMeta, patched.Spec
		return nil
	})
}

func (s *server) removePod(r request) (any, error) {
	options, err := r.deleteOptions()
	if err != nil {
		return nil, err
	}
	return s.disrupt(r.namespace, r.name, options, false)
}

func (s *server) evictPod(r request) (any, error) {
	var eviction policy.Eviction
	if err := r.decodeAs(s.Budgets.kind.GroupVersion().WithKind("Eviction"), &eviction); err != nil {
		return nil, err
	}
	_, err := s.disrupt(r.namespace, r.name, cmp.Or(eviction.DeleteOptions, &metav1.DeleteOptions{}), true)
	return success(http.StatusCreated), err
}

func (s *server) approve(r request) (any, error) {
	var sent certificates.CertificateSigningRequest
	if err := r.decodeAs(s.CSRs.kind, &sent); err != nil {
		return nil, err
	}
	return s.CSRs.Update("", r.name, func(csr *certificates.CertificateSigningRequest) error {
		csr.ResourceVersion, csr.Status.Conditions = sent.ResourceVersion, sent.Status.Conditions
		return nil
	})
}
