package kube

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"k8s.io/client-go/rest"
)

func TestCloseEndsTheConnectionThroughTheHost(t *testing.T) {
	closed := make(chan struct{})
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"gitVersion": "v1.33.4"}`) }))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateClosed {
			close(closed)
		}
	}
	server.Start()
	defer server.Close()
	cluster := &Client{config: &rest.Config{Host: server.URL}}
	own, err := cluster.OnHost(new(net.Dialer).DialContext, server.Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	if running, err := own.Health(t.Context()); err != nil || running.String() != "1.33.4" {
		t.Fatal(running, err)
	}
	own.Close()
	select {
	case <-closed:
	case <-time.After(5 * time.Second):
		t.Error("the connection is still open")
	}
}
