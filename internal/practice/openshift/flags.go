package openshift

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"

	"sigs.k8s.io/yaml"

	"nodelift/internal/practice/fleet"
	"nodelift/internal/practice/tree"
)

type nodeConfig struct {
	Kind             string
	NodeName         string
	MasterKubeConfig string
	ServingInfo      struct{ CertFile, KeyFile, ClientCA string }
	KubeletArguments fleet.Flags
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
	all := fleet.Flags{"allow-privileged": {"true"}, "hostname-override": {config.NodeName}}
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

// ownFlags are the kubelet's flags that later Kubernetes releases, or earlier ones, lack.
func (r Release) ownFlags() []string {
	own := []string{"allow-privileged", "cloud-config", "container-runtime", "experimental-allowed-unsafe-sysctls"}
	if r.Number >= swapFlagSince {
		own = append(own, "fail-swap-on")
	}
	return own
}
