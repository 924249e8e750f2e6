package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/version"

	"nodelift/internal/practice/pki"
	"nodelift/internal/practice/sim"
)

// Certificates of these groups may do everything. Others may only read health and versions.
const (
	AdminGroup        = "system:cluster-admins"
	KubeadmAdminGroup = "kubeadm:cluster-admins"
)

const maxBody = 3 << 20

// Config is what a server says about itself, and whom it trusts.
type Config struct {
	Authority             *pki.Authority
	Identity              pki.Identity
	Kubernetes, OpenShift version.Info
	// Minor is that of Kubernetes.
	Minor    int
	Kubelets Kubelets
	// Storage returns why etcd is of no use, if it is not.
	Storage func() error
}

type server struct {
	*Store
	Config
	mux       *http.ServeMux
	resources map[string][]metav1.APIResource // by group version
}

// Serve answers on loopback until ctx ends, and returns the address.
func (s *Store) Serve(ctx context.Context, config Config) (string, error) {
	handler := &server{Store: s, Config: config, mux: http.NewServeMux(), resources: map[string][]metav1.APIResource{}}
	handler.route()
	return s.world.ServeHTTPS(ctx, config.Authority.ServerTLS(config.Identity), handler.mux)
}

// request is an HTTP request whose body has been read.
type request struct {
	*http.Request
	namespace, name string
	body            []byte
}

func (r request) decode(into any) error {
	if kind := r.Header.Get("Content-Type"); kind != "" && !strings.Contains(kind, "json") {
		return refusal{statusError(http.StatusUnsupportedMediaType, "the body of the request was in an unknown format")}
	}
	if err := json.Unmarshal(r.body, into); err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	return nil
}

// A handler answers with text, a stream, or an object to send as JSON.
type (
	handler func(request) (any, error)
	stream  func(http.ResponseWriter)
)

// refusal marks the error for a request that this server does not simulate.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

func statusError(code int, message string) error {
	reason := metav1.StatusReason(strings.ReplaceAll(http.StatusText(code), " ", ""))
	return &apierrors.StatusError{ErrStatus: metav1.Status{Status: metav1.StatusFailure, Code: int32(code), Reason: reason, Message: message}}
}

var statusKind = metav1.TypeMeta{Kind: "Status", APIVersion: "v1"}

func statusOf(err error) metav1.Status {
	known, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		known = apierrors.NewInternalError(err)
	}
	status := known.Status()
	status.TypeMeta = statusKind
	return status
}

// handle serves a pattern to administrators, refusing query parameters other than those named.
func (s *server) handle(pattern string, h handler, parameters ...string) {
	s.handleAnonymous(pattern, func(r request) (any, error) {
		peers := r.TLS.PeerCertificates
		if len(peers) == 0 || !slices.ContainsFunc(peers[0].Subject.Organization, func(group string) bool { return group == AdminGroup || group == KubeadmAdminGroup }) {
			return nil, statusError(http.StatusForbidden, "this user cannot "+strings.ToLower(r.Method)+" path "+r.URL.Path)
		}
		for name := range r.URL.Query() {
			if !slices.Contains(parameters, name) && !slices.Contains([]string{"timeout", "pretty", "fieldManager"}, name) {
				return nil, refusal{apierrors.NewBadRequest("unknown parameter " + name)}
			}
		}
		return h(r)
	})
}

func (s *server) handleAnonymous(pattern string, h handler) {
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, raw *http.Request) {
		r := request{Request: raw, namespace: raw.PathValue("namespace"), name: raw.PathValue("name")}
		var answer any
		var err error
		if r.body, err = io.ReadAll(http.MaxBytesReader(w, raw.Body, maxBody)); err == nil {
			err = s.intercept(r, false)
		}
		if err == nil {
			answer, err = h(r)
			s.record(r, err)
			err = cmp.Or(s.intercept(r, true), err)
		}
		if err != nil {
			answer = statusOf(err)
		}
		respond(w, r.code(err), answer)
	})
}

func (r request) code(err error) int {
	switch {
	case err != nil:
		return int(statusOf(err).Code)
	case r.Method == http.MethodPost:
		return http.StatusCreated
	}
	return http.StatusOK
}

func (s *server) intercept(r request, after bool) error {
	hook := s.world.Hook()
	if hook == nil {
		return nil
	}
	fault := hook(sim.Call{What: r.Method + " " + r.URL.Path, After: after})
	if fault == sim.Drop {
		sim.HangUp(r.Request)
	}
	if fault == sim.Fail {
		return statusError(http.StatusServiceUnavailable, "the server is currently unable to handle the request")
	}
	return nil
}

func (s *server) record(r request, err error) {
	line := fmt.Sprintf("%s %s %d", r.Method, r.URL.Path, r.code(err))
	if _, refused := errors.AsType[refusal](err); refused {
		s.world.Violationf("api", "refused %s: %v", line, err)
	}
	if r.Method == http.MethodPatch {
		line += " " + string(bytes.TrimSpace(r.body))
	}
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		s.world.Changef("api", "%s", line)
	}
}

// respond ignores write errors: they mean that the client has gone.
func respond(w http.ResponseWriter, code int, answer any) {
	w.Header().Set("Content-Type", "application/json")
	switch answer := answer.(type) {
	case stream:
		answer(w)
	case string:
		w.Header().Set("Content-Type", "text/plain")
		_, _ = io.WriteString(w, answer)
	default:
		w.WriteHeader(code)
		_ = json.NewEncoder(w).Encode(answer)
	}
}

func number(r request, parameter string, fallback uint64) (uint64, error) {
	text := r.URL.Query().Get(parameter)
	if text == "" {
		return fallback, nil
	}
	n, err := strconv.ParseUint(text, 10, 32)
	if err != nil {
		return 0, apierrors.NewBadRequest("invalid " + parameter + ": " + text)
	}
	return n, nil
}
