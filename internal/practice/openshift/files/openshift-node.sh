#!/bin/sh
set -e
for file in /etc/origin/node/node-config.yaml /etc/origin/node/bootstrap-node-config.yaml; do
  [ ! -f "$file" ] || break
done
arguments=$(/usr/bin/openshift-node-config --config="$file")
eval "exec /usr/bin/hyperkube kubelet --v=${DEBUG_LOGLEVEL:-2} $arguments"
