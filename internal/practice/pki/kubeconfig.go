package pki

import (
	"crypto/x509"
	"errors"
	"slices"

	clientcmd "k8s.io/client-go/tools/clientcmd/api/v1"
	"sigs.k8s.io/yaml"
)

// Kubeconfig returns a kubeconfig for a server of this authority.
func (a *Authority) Kubeconfig(server string, user clientcmd.AuthInfo) string {
	const name = "practice"
	return string(must(yaml.Marshal(clientcmd.Config{
		Kind: "Config", APIVersion: "v1", CurrentContext: name,
		Clusters:  []clientcmd.NamedCluster{{Name: name, Cluster: clientcmd.Cluster{Server: server, CertificateAuthorityData: a.PEM}}},
		AuthInfos: []clientcmd.NamedAuthInfo{{Name: name, AuthInfo: user}},
		Contexts:  []clientcmd.NamedContext{{Name: name, Context: clientcmd.Context{Cluster: name, AuthInfo: name}}},
	})))
}

// Credentials issues a client certificate, to be embedded in a kubeconfig.
func (a *Authority) Credentials(id Identity) (user clientcmd.AuthInfo) {
	user.ClientCertificateData, user.ClientKeyData = a.Issue(id, x509.ExtKeyUsageClientAuth)
	return user
}

// CurrentUser returns the user of a kubeconfig's current context.
func CurrentUser(kubeconfig []byte) (clientcmd.AuthInfo, error) {
	var config clientcmd.Config
	if err := yaml.Unmarshal(kubeconfig, &config); err != nil {
		return clientcmd.AuthInfo{}, err
	}
	for _, context := range config.Contexts {
		i := slices.IndexFunc(config.AuthInfos, func(user clientcmd.NamedAuthInfo) bool { return user.Name == context.Context.AuthInfo })
		if context.Name == config.CurrentContext && i >= 0 {
			return config.AuthInfos[i].AuthInfo, nil
		}
	}
	return clientcmd.AuthInfo{}, errors.New("invalid configuration: no configuration has been provided")
}
