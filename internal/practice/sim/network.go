package sim

import (
	"context"
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"time"
)

// ServeHTTPS answers on loopback until ctx or the world ends, which cuts all connections. It returns the address.
func (w *World) ServeHTTPS(ctx context.Context, config *tls.Config, handler http.Handler) (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	server := &http.Server{
		Handler: handler, TLSConfig: config, ReadHeaderTimeout: time.Minute,
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			return context.WithValue(ctx, connectionKey{}, conn)
		},
		ErrorLog: log.New(io.Discard, "", 0), // it shares a terminal with the UI
	}
	context.AfterFunc(ctx, func() { server.Close() })
	w.Go(func() {
		defer listener.Close()
		defer context.AfterFunc(w.ctx, func() { server.Close() })()
		_ = server.ServeTLS(listener, "", "") // ends only through Close
	})
	return listener.Addr().String(), nil
}

type connectionKey struct{}

// HangUp closes the connection of a request to ServeHTTPS, and ends its handler.
func HangUp(r *http.Request) {
	r.Context().Value(connectionKey{}).(*tls.Conn).NetConn().Close()
	panic(http.ErrAbortHandler)
}

// Balance listens on loopback, and passes each connection to the address that backend gives then.
func (w *World) Balance(backend func() string) (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	context.AfterFunc(w.ctx, func() { listener.Close() })
	w.Go(func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			w.Go(func() {
				defer client.Close()
				if server, err := net.Dial("tcp", backend()); err == nil {
					Splice(client, server)
				}
			})
		}
	})
	return listener.Addr().String(), nil
}

// Splice copies both ways until either end hangs up, and closes the server.
func Splice(client io.ReadWriter, server net.Conn) {
	defer server.Close()
	go func() {
		_, _ = io.Copy(server, client)
		server.Close()
	}()
	_, _ = io.Copy(client, server)
}
