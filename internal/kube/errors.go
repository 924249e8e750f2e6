package kube

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// UnreachableError is a request that got no reply. It may have taken effect all the same.
type UnreachableError struct{ Err error }

func (e *UnreachableError) Error() string {
	cause := e.Err
	if request, ok := errors.AsType[*url.Error](cause); ok {
		cause = request.Err
	}
	return "the API server does not answer: " + cause.Error()
}

func (e *UnreachableError) Unwrap() error { return e.Err }

// MayPass is true: every control-plane upgrade takes the API away for a while.
func (e *UnreachableError) MayPass() bool { return true }

// StatusError is the server's refusal.
type StatusError struct{ Status metav1.Status }

func (e *StatusError) Error() string {
	return fmt.Sprintf("the API server answered %d: %s", e.Status.Code, e.Status.Message)
}

// MayPass is true for conflicts, throttling and server faults, and for a lack of permission:
// a server that has just started denies even its administrator until it has loaded its roles.
func (e *StatusError) MayPass() bool {
	switch code := e.Status.Code; code {
	case http.StatusConflict, http.StatusTooManyRequests, http.StatusUnauthorized:
		return true
	case http.StatusForbidden:
		return denial.MatchString(e.Status.Message)
	default:
		return code >= http.StatusInternalServerError
	}
}

// denial is the authorizer's wording, as against that of an admission rule.
var denial = regexp.MustCompile(`User "[^"]*" cannot `)

// HasStatus reports whether err is a reply with that HTTP status.
func HasStatus(err error, code int32) bool {
	refusal, ok := errors.AsType[*StatusError](err)
	return ok && refusal.Status.Code == code
}

func readStatus(response *http.Response) error {
	data, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10))
	var status metav1.Status
	if json.Unmarshal(data, &status) != nil || status.Message == "" {
		status.Message = fmt.Sprintf("%.200s", strings.Join(strings.Fields(string(data)), " "))
	}
	status.Code = int32(response.StatusCode)
	return &StatusError{status}
}
