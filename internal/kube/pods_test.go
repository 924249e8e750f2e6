package kube

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/client-go/rest"
)

func TestAControllerIsGoneOnlyIfTheServerNamesIt(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/apis/x/v1/namespaces/shop/replicasets/web":
			fmt.Fprint(w, `{"spec": {"replicas": 3}}`)
		case "/apis/x/v1/namespaces/shop/statefulsets/web":
			http.Error(w, `{"message": "statefulsets \"web\" not found", "details": {"name": "web"}}`, http.StatusNotFound)
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	client, err := newClient(&rest.Config{Host: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	for kind, want := range map[string]*int{"ReplicaSet": new(3), "StatefulSet": new(0), "Redis": nil} {
		got, err := client.Replicas(t.Context(), "x/v1", kind, "shop", "web")
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("%s: %v %s", kind, err, diff)
		}
	}
}
