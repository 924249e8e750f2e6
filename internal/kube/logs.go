package kube

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// PodLog returns the last lines of the log of a pod that has one container.
func (c *Client) PodLog(ctx context.Context, pod *corev1.Pod, lines int) (string, error) {
	return c.podLog(ctx, pod, fmt.Sprint("tailLines=", lines))
}

// CrashLog puts the previous container's lines first, as one that has just been started again has not said what is wrong yet.
func (c *Client) CrashLog(ctx context.Context, pod *corev1.Pod, lines int) (string, error) {
	current, err := c.PodLog(ctx, pod, lines)
	previous, _ := c.podLog(ctx, pod, fmt.Sprint("previous=true&tailLines=", lines)) // there may be none
	if previous != "" {
		err = nil
	}
	return strings.TrimSpace(previous + "\n" + current), err
}

func (c *Client) podLog(ctx context.Context, pod *corev1.Pod, query string) (string, error) {
	var log []byte
	err := c.get(ctx, podPath(pod)+"/log?"+query, &log)
	return strings.TrimSpace(string(log)), err
}
