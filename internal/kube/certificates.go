package kube

import (
	"context"
	"net/http"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// CertificateRequest has the same fields in v1beta1 and v1.
type CertificateRequest = certificatesv1.CertificateSigningRequest

func (c *Client) certificatesVersion() string { return c.groupVersion("certificates.k8s.io", 19) }

func (c *Client) certificatesPath() string {
	return "/apis/" + c.certificatesVersion() + "/certificatesigningrequests"
}

// Approve approves the request as it was read: a conflict follows if it has changed.
func (c *Client) Approve(ctx context.Context, request *CertificateRequest, why string) error {
	approved := request.DeepCopy()
	approved.TypeMeta = metav1.TypeMeta{APIVersion: c.certificatesVersion(), Kind: "CertificateSigningRequest"}
	approved.Status.Conditions = append(approved.Status.Conditions, certificatesv1.CertificateSigningRequestCondition{
		Type:           certificatesv1.CertificateApproved,
		Status:         corev1.ConditionTrue,
		Reason:         "NodeliftApprove",
		Message:        why,
		LastUpdateTime: metav1.Now(),
	})
	return c.call(ctx, http.MethodPut, c.certificatesPath()+"/"+request.Name+"/approval", approved, nil)
}
