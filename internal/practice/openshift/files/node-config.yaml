apiVersion: v1
kind: NodeConfig
{{- if gt .Number 6}}
dnsBindAddress: 127.0.0.1:53
dnsRecursiveResolvConf: /etc/origin/node/resolv.conf
{{- end}}
dnsDomain: cluster.local
dnsIP: {{if .Bootstraps}}0.0.0.0{{else}}{{.IP}}{{end}}
imageConfig:
  format: registry.practice.test/openshift3/ose-${component}:${version}
  latest: false
kubeletArguments:
{{- if .Bootstraps}}
  bootstrap-kubeconfig:
  - /etc/origin/node/bootstrap.kubeconfig
  cert-dir:
  - /etc/origin/node/certificates
  enable-controller-attach-detach:
  - "true"
  feature-gates:
  - RotateKubeletClientCertificate=true,RotateKubeletServerCertificate=true
  pod-manifest-path:
  - /etc/origin/node/pods
  rotate-certificates:
  - "true"
{{- end}}
{{- range $flag, $values := .Group.KubeletArguments}}
  {{$flag}}:
{{- range $values}}
  - {{printf "%q" .}}
{{- end}}
{{- end}}
  node-labels:
  - {{.Group.Label}}=true
networkConfig:
  mtu: 1450
  networkPluginName: redhat/openshift-ovs-subnet
{{- if .Bootstraps}}
masterKubeConfig: node.kubeconfig
servingInfo:
  bindAddress: 0.0.0.0:10250
  clientCA: client-ca.crt
{{- else}}
masterKubeConfig: system:node:{{.Host}}.kubeconfig
nodeName: {{.Host}}
servingInfo:
  bindAddress: 0.0.0.0:10250
  certFile: server.crt
  clientCA: ca.crt
  keyFile: server.key
{{- end}}
volumeDirectory: /var/lib/origin/openshift.local.volumes
