package kube

import (
	"slices"
	"testing"

	"nodelift/internal/version"
)

func TestDeprecatedRequestsAreReadFromTheMetrics(t *testing.T) {
	got := parseDeprecated(`# TYPE apiserver_requested_deprecated_apis gauge
apiserver_requested_deprecated_apis{group="",removed_release="",resource="endpoints",subresource="",version="v1"} 1
apiserver_requested_deprecated_apis{group="policy",removed_release="1.25",resource="poddisruptionbudgets",subresource="",version="v1beta1"} 1
apiserver_request_total{group="policy",resource="poddisruptionbudgets",version="v1"} 7
`)
	if want := []DeprecatedAPI{{Name: "v1/endpoints"}, {"policy/v1beta1/poddisruptionbudgets", version.New(1, 25)}}; !slices.Equal(got, want) {
		t.Errorf("%v", got)
	}
}
