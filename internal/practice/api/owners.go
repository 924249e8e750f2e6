package api

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const (
	createdBy = "kubernetes.io/created-by"
	// appsV1Since is also the minor that stopped writing createdBy.
	appsV1Since = 9
)

// betaVersions are where the kinds of apps/v1 were before it, and still are.
var betaVersions = map[string]schema.GroupVersion{
	"ReplicaSet":  {Group: "extensions", Version: "v1beta1"},
	"StatefulSet": {Group: "apps", Version: "v1beta1"},
}

// SetOwner marks a pod as the controllers of that Kubernetes minor do.
func SetOwner(pod *corev1.Pod, owner Object, minor int) {
	kind := owner.GetObjectKind().GroupVersionKind()
	if beta, moved := betaVersions[kind.Kind]; moved && minor < appsV1Since {
		kind = beta.WithKind(kind.Kind)
	}
	pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(owner, kind)}
	if minor < appsV1Since {
		text, _ := json.Marshal(corev1.SerializedReference{ // plain strings cannot fail
			TypeMeta: metav1.TypeMeta{Kind: "SerializedReference", APIVersion: "v1"},
			Reference: corev1.ObjectReference{
				Kind: kind.Kind, APIVersion: kind.GroupVersion().String(), Namespace: owner.GetNamespace(), Name: owner.GetName(), UID: owner.GetUID(),
			},
		})
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, createdBy, string(text))
	}
}

// OwnerOf returns a pod's controller, which is zero if it has none.
func OwnerOf(pod *corev1.Pod) metav1.OwnerReference {
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
		return *owner
	}
	var annotation struct{ Reference metav1.OwnerReference }
	_ = json.Unmarshal([]byte(pod.Annotations[createdBy]), &annotation) // most pods have none
	return annotation.Reference
}

// serveMoved serves a kind under apps/v1 if the server has that, and single objects under the earlier version if it still has that.
func serveMoved[T Object](s *server, t *Table[T]) {
	if s.Minor >= appsV1Since {
		serveReads(s, t, namespaced)
	}
	if s.current {
		return
	}
	beta := betaVersions[t.kind.Kind]
	s.handle("GET "+groupPath(beta.String())+"/namespaces/{namespace}/"+t.resource+"/{name}", func(r request) (any, error) {
		object, err := t.Get(r.namespace, r.name)
		if err != nil {
			return nil, err
		}
		converted := object.DeepCopyObject()
		converted.GetObjectKind().SetGroupVersionKind(beta.WithKind(t.kind.Kind))
		return converted, nil
	})
}
