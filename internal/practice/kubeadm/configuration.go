package kubeadm

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

// clusterConfiguration is what kubeadm keeps of a cluster, and rebuilds the manifests from.
type clusterConfiguration struct {
	metav1.TypeMeta
	KubernetesVersion    string    `json:"kubernetesVersion"`
	ImageRepository      string    `json:"imageRepository"`
	ControlPlaneEndpoint string    `json:"controlPlaneEndpoint"`
	CertificatesDir      string    `json:"certificatesDir"`
	APIServer            component `json:"apiServer"`
	ControllerManager    component `json:"controllerManager"`
	Scheduler            component `json:"scheduler"`
	Etcd                 struct {
		Local    *localEtcd    `json:"local,omitempty"`
		External *externalEtcd `json:"external,omitempty"`
	} `json:"etcd"`
}

type component struct {
	ExtraArgs []struct {
		Name  string `json:"name"`
		Value string `json:"value"`
	} `json:"extraArgs,omitempty"`
}

type localEtcd struct {
	DataDir string `json:"dataDir"`
}

type externalEtcd struct {
	Endpoints []string `json:"endpoints"`
	CAFile    string   `json:"caFile"`
	CertFile  string   `json:"certFile"`
	KeyFile   string   `json:"keyFile"`
}

// entry is a key of a ConfigMap in kube-system.
type entry struct{ configMap, key string }

var (
	clusterEntry = entry{"kubeadm-config", "ClusterConfiguration"}
	kubeletEntry = entry{"kubelet-config", "kubelet"}
)

func (p *Platform) read(e entry) (string, error) {
	configMap, err := p.Store.ConfigMaps.Get(metav1.NamespaceSystem, e.configMap)
	if err == nil && p.APIAddress() == "" {
		err = fmt.Errorf("Get %q: dial tcp: connect: connection refused", apiURL) //nolint:staticcheck // net/http's own words
	}
	if err != nil {
		return "", fmt.Errorf("unable to fetch the %s ConfigMap: failed to get config map: %w", e.configMap, err)
	}
	return configMap.Data[e.key], nil
}

func (p *Platform) write(e entry, text string) {
	data := map[string]string{e.key: text}
	if _, err := p.Store.ConfigMaps.Create(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: e.configMap}, Data: data}); err != nil {
		p.Store.ConfigMaps.Edit(metav1.NamespaceSystem, e.configMap, func(configMap *corev1.ConfigMap) { configMap.Data = data })
	}
}

func (p *Platform) readCluster() (config clusterConfiguration, err error) {
	text, err := p.read(clusterEntry)
	if err != nil {
		return config, err
	}
	return config, yaml.Unmarshal([]byte(text), &config)
}

func encode(value any) string {
	text, err := yaml.Marshal(value)
	if err != nil {
		panic(err) // the types are ours
	}
	return string(text)
}

func (p *Platform) initialConfiguration(release Release) clusterConfiguration {
	config := clusterConfiguration{
		TypeMeta:          metav1.TypeMeta{APIVersion: "kubeadm.k8s.io/v1beta4", Kind: "ClusterConfiguration"},
		KubernetesVersion: release.String(), ImageRepository: Registry, ControlPlaneEndpoint: fmt.Sprint(APIHost, ":", APIPort), CertificatesDir: pkiDir,
	}
	if p.stacked() {
		config.Etcd.Local = &localEtcd{DataDir: "/var/lib/etcd"}
		return config
	}
	config.Etcd.External = &externalEtcd{CAFile: pkiDir + "/etcd/ca.crt", CertFile: pkiDir + "/apiserver-etcd-client.crt", KeyFile: pkiDir + "/apiserver-etcd-client.key"}
	if p.Kubespray {
		config.CertificatesDir, config.Etcd.External = sprayedCertificates, p.sprayedEtcd()
	}
	for _, member := range p.EtcdMembers {
		config.Etcd.External.Endpoints = append(config.Etcd.External.Endpoints, "https://"+member+":2379")
	}
	return config
}
