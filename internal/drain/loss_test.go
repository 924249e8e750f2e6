package drain

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestAPodCannotWriteIntoTheFlagThatConsentsToItsLoss(t *testing.T) {
	for workload, want := range map[string]string{"web": "shop/web", "web,*": "shop/web-1-x", "web;id": "shop/web-1-x", "we b": "shop/web-1-x"} {
		pod := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: "shop", Name: "web-1-x", Annotations: map[string]string{"openshift.io/deployment-config.name": workload},
				OwnerReferences: []metav1.OwnerReference{{Kind: "ReplicationController", Name: "web-1", Controller: new(true)}},
			},
			Spec: corev1.PodSpec{Volumes: []corev1.Volume{{VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}},
		}
		if got := Flags(Losses([]*corev1.Pod{pod}, nil)); got != "--delete-emptydir-data="+want {
			t.Errorf("%q: %s", workload, got)
		}
	}
}
