apiVersion: v1
kind: MasterConfig
kubernetesMasterConfig:
  apiServerArguments:
    storage-backend:
    - etcd3
  masterIP: {{.IP}}
  schedulerConfigFile: /etc/origin/master/scheduler.json
servingInfo:
  bindAddress: 0.0.0.0:8443
