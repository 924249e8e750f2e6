package kube

import (
	"context"
	"path"
	"regexp"
	"strings"

	"nodelift/internal/version"
)

// CountsDeprecatedFrom is the first release whose servers count requests for deprecated APIs.
var CountsDeprecatedFrom = version.New(1, 19)

// DeprecatedAPI is one that a client has requested since the server's start.
type DeprecatedAPI struct {
	// Name is group/version/resource.
	Name string
	// RemovedIn is zero when no removal is planned.
	RemovedIn version.Version
}

// DeprecatedRequests reads them from the server's metrics.
func (c *Client) DeprecatedRequests(ctx context.Context) ([]DeprecatedAPI, error) {
	var metrics []byte
	err := c.get(ctx, "/metrics", &metrics)
	return parseDeprecated(string(metrics)), err
}

var metricLabel = regexp.MustCompile(`(\w+)="([^"]*)"`)

func parseDeprecated(metrics string) (apis []DeprecatedAPI) {
	for line := range strings.Lines(metrics) {
		if !strings.HasPrefix(line, "apiserver_requested_deprecated_apis{") {
			continue
		}
		labels := map[string]string{}
		for _, match := range metricLabel.FindAllStringSubmatch(line, -1) {
			labels[match[1]] = match[2]
		}
		apis = append(apis, DeprecatedAPI{Name: path.Join(labels["group"], labels["version"], labels["resource"]), RemovedIn: version.Of(labels["removed_release"])})
	}
	return apis
}
