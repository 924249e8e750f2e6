package kube

import (
	"context"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ConfigMapKey names a ConfigMap.
type ConfigMapKey struct{ Namespace, Name string }

func (k ConfigMapKey) String() string { return k.Namespace + "/" + k.Name }

func (k ConfigMapKey) collection() string { return "/api/v1/namespaces/" + k.Namespace + "/configmaps" }

// ConfigMap returns nil when there is none of that name.
func (c *Client) ConfigMap(ctx context.Context, key ConfigMapKey) (*corev1.ConfigMap, error) {
	var configMap corev1.ConfigMap
	switch err := c.get(ctx, key.collection()+"/"+key.Name, &configMap); {
	case HasStatus(err, http.StatusNotFound):
		return nil, nil
	case err != nil:
		return nil, err
	}
	return &configMap, nil
}

// SwapConfigMap replaces the data of the ConfigMap that was read as old, or creates one if old is nil.
// It fails with a conflict if someone else got there first.
func (c *Client) SwapConfigMap(ctx context.Context, key ConfigMapKey, old *corev1.ConfigMap, data map[string]string) error {
	configMap := corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name},
		Data:       data,
	}
	if old == nil {
		return c.call(ctx, http.MethodPost, key.collection(), configMap, nil)
	}
	configMap.ResourceVersion = old.ResourceVersion
	return c.call(ctx, http.MethodPut, key.collection()+"/"+key.Name, configMap, nil)
}

// DeleteConfigMap removes the ConfigMap.
func (c *Client) DeleteConfigMap(ctx context.Context, key ConfigMapKey) error {
	return c.call(ctx, http.MethodDelete, key.collection()+"/"+key.Name, nil, nil)
}
