package kube

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestWhatAStartingServerSaysMayPassAndARuleDoesNot(t *testing.T) {
	for _, tc := range []struct {
		code    int32
		message string
		mayPass bool
	}{
		{403, `configmaps "kubelet-config" is forbidden: User "kubernetes-admin" cannot get resource "configmaps" in API group ""`, true},
		{403, `User "system:admin" cannot list all nodes in the cluster`, true},
		{401, "Unauthorized", true},
		{503, "", true},
		{403, `admission webhook "policy.test" denied the request: this pod cannot be evicted`, false},
		{404, "", false},
		{422, "", false},
	} {
		if got := (&StatusError{metav1.Status{Code: tc.code, Message: tc.message}}).MayPass(); got != tc.mayPass {
			t.Errorf("%d %s: %t", tc.code, tc.message, got)
		}
	}
}
