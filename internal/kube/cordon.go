package kube

import "context"

// EnsureCordon cordons or uncordons a Node, unless it is so already.
func (c *Client) EnsureCordon(ctx context.Context, name string, cordoned bool) error {
	node, err := c.Node(ctx, name)
	if err != nil || node.Spec.Unschedulable == cordoned {
		return err
	}
	return c.SetCordon(ctx, node, cordoned, nil)
}
