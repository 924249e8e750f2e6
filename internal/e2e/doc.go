// Package e2e tests the built program as an operator would use it: on the practice cluster,
// and with the build tag "lab" on a real one.
package e2e
