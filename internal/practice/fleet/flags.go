package fleet

import (
	"fmt"
	"slices"
	"strings"
)

// Flags is a program's command line.
type Flags map[string][]string

// Get returns a flag's last value, or "".
func (f Flags) Get(name string) string {
	if values := f[name]; len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

// Pairs reads a flag of the form a=1,b=2.
func (f Flags) Pairs(name, separator string) map[string]string {
	pairs := map[string]string{}
	for item := range strings.SplitSeq(strings.Join(f[name], ","), ",") {
		if key, value, ok := strings.Cut(item, separator); ok {
			pairs[key] = value
		}
	}
	return pairs
}

// kubeletFlags are those of every kubelet here that configurations commonly use.
var kubeletFlags = strings.Fields(`
	address anonymous-auth bootstrap-kubeconfig cert-dir cgroup-driver client-ca-file cloud-provider cluster-dns cluster-domain
	container-runtime-endpoint cpu-cfs-quota cpu-manager-policy enable-controller-attach-detach enforce-node-allocatable
	event-qps eviction-hard eviction-max-pod-grace-period eviction-minimum-reclaim eviction-pressure-transition-period
	eviction-soft eviction-soft-grace-period feature-gates hostname-override image-gc-high-threshold image-gc-low-threshold
	image-service-endpoint kube-api-burst kube-api-qps kube-reserved kubeconfig max-pods maximum-dead-containers
	maximum-dead-containers-per-container minimum-container-ttl-duration node-ip node-labels node-status-update-frequency
	pod-manifest-path pods-per-core port read-only-port register-with-taints resolv-conf root-dir rotate-certificates
	runtime-request-timeout serialize-image-pulls system-reserved tls-cert-file tls-cipher-suites tls-min-version
	tls-private-key-file v volume-plugin-dir`)

// ParseKubeletFlags reads the arguments of a kubelet whose release has some flags of its own.
func ParseKubeletFlags(arguments, own []string) (Flags, error) {
	return ParseFlags(arguments, func(name string) bool { return slices.Contains(kubeletFlags, name) || slices.Contains(own, name) })
}

// ParseFlags reads arguments of the forms --name=value and --name.
func ParseFlags(arguments []string, known func(name string) bool) (Flags, error) {
	parsed := Flags{}
	for _, argument := range arguments {
		flag, isFlag := strings.CutPrefix(argument, "--")
		name, value, valued := strings.Cut(flag, "=")
		switch {
		case !isFlag:
			return nil, fmt.Errorf("unknown command: %s", argument)
		case !known(name):
			return nil, fmt.Errorf("unknown flag: --%s", name)
		case !valued:
			value = "true"
		}
		parsed[name] = append(parsed[name], value)
	}
	return parsed, nil
}
