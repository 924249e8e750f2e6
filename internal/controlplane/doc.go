// Package controlplane runs real etcd and Kubernetes programs on loopback, as ordinary processes, for tests
// with the build tag "components". A stand-in takes the place of the kubelets, so no container runs.
//
// The programs come from conda-forge by way of micromamba, and are kept in the user's cache directory.
package controlplane
