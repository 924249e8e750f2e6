package openshift

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"nodelift/internal/practice/tree"
)

type nodeConfig struct {
	Kind             string
	NodeName         string
	MasterKubeConfig string
	ServingInfo      struct{ CertFile, KeyFile, ClientCA string }
	KubeletArguments flags
}

// flags is a kubelet's command line.
type flags map[string][]string

func (f flags) get(name string) string {
	if values := f[name]; len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

func readNodeConfig(files tree.FS, name string) (config nodeConfig, err error) {
	data, err := files.ReadFile(name)
	if err == nil {
		// Going through JSON keeps an unquoted true or 180 from passing for a string.
		data, err = yaml.YAMLToJSON(data)
	}
	if err == nil {
		err = json.Unmarshal(data, &config)
	}
	if err == nil && config.Kind != "NodeConfig" {
		err = fmt.Errorf("no kind %q is registered for version \"v1\"", config.Kind)
	}
	if err != nil {
		return config, fmt.Errorf("unable to read node config: could not load config file %q due to an error: %w", name, err)
	}
	return config, nil
}

// kubeletFlags turns a node's configuration into the arguments of its kubelet.
func kubeletFlags(files tree.FS, release Release, name string) ([]string, error) {
	config, err := readNodeConfig(files, name)
	if err != nil {
		return nil, err
	}
	all := flags{"allow-privileged": {"true"}, "hostname-override": {config.NodeName}}
	if release.Number > swapFlagSince {
		all["fail-swap-on"] = []string{"false"}
	}
	for flag, file := range map[string]string{
		"kubeconfig": config.MasterKubeConfig, "client-ca-file": config.ServingInfo.ClientCA,
		"tls-cert-file": config.ServingInfo.CertFile, "tls-private-key-file": config.ServingInfo.KeyFile,
	} {
		if file != "" && !path.IsAbs(file) {
			file = path.Join(path.Dir(name), file)
		}
		all[flag] = []string{file}
	}
	maps.Copy(all, config.KubeletArguments)
	var arguments []string
	for _, flag := range slices.Sorted(maps.Keys(all)) {
		for _, value := range all[flag] {
			arguments = append(arguments, "--"+flag+"="+value)
		}
	}
	return arguments, nil
}

// swapFlagSince is the minor that brought fail-swap-on, true by default. OpenShift turns it off from the next.
const swapFlagSince = 8

// knownFlags are the flags of the kubelet that node configurations commonly use.
var knownFlags = strings.Fields(`
	address allow-privileged anonymous-auth bootstrap-kubeconfig cert-dir cgroup-driver client-ca-file cloud-config
	cloud-provider cluster-dns cluster-domain container-runtime container-runtime-endpoint cpu-cfs-quota cpu-manager-policy
	enable-controller-attach-detach enforce-node-allocatable event-qps eviction-hard eviction-max-pod-grace-period
	eviction-minimum-reclaim eviction-pressure-transition-period eviction-soft eviction-soft-grace-period
	experimental-allowed-unsafe-sysctls fail-swap-on feature-gates hostname-override image-gc-high-threshold
	image-gc-low-threshold image-service-endpoint kube-api-burst kube-api-qps kube-reserved kubeconfig max-pods
	maximum-dead-containers maximum-dead-containers-per-container minimum-container-ttl-duration node-ip node-labels
	node-status-update-frequency pod-manifest-path pods-per-core port read-only-port register-with-taints resolv-conf
	root-dir rotate-certificates runtime-request-timeout serialize-image-pulls system-reserved tls-cert-file
	tls-cipher-suites tls-min-version tls-private-key-file v volume-plugin-dir`)

func parseFlags(release Release, arguments []string) (flags, error) {
	parsed := flags{}
	for _, argument := range arguments {
		flag, isFlag := strings.CutPrefix(argument, "--")
		name, value, valued := strings.Cut(flag, "=")
		switch {
		case !isFlag:
			return nil, fmt.Errorf("unknown command: %s", argument)
		case !slices.Contains(knownFlags, name), name == "fail-swap-on" && release.Number < swapFlagSince:
			return nil, fmt.Errorf("unknown flag: --%s", name)
		case !valued:
			value = "true"
		}
		parsed[name] = append(parsed[name], value)
	}
	return parsed, nil
}

// pairs reads a flag of the form a=1,b=2.
func (f flags) pairs(name, separator string) map[string]string {
	pairs := map[string]string{}
	for item := range strings.SplitSeq(strings.Join(f[name], ","), ",") {
		if key, value, ok := strings.Cut(item, separator); ok {
			pairs[key] = value
		}
	}
	return pairs
}
