apiVersion: v1
kind: MasterConfig
etcdClientInfo:
  ca: master.etcd-ca.crt
  certFile: master.etcd-client.crt
  keyFile: master.etcd-client.key
  urls:
{{- range .Masters}}
  - https://{{.}}:2379
{{- end}}
kubernetesMasterConfig:
  apiServerArguments:
    storage-backend:
    - etcd3
  masterIP: {{.IP}}
  schedulerConfigFile: /etc/origin/master/scheduler.json
servingInfo:
  bindAddress: 0.0.0.0:8443
  certFile: master.server.crt
  clientCA: ca.crt
  keyFile: master.server.key
