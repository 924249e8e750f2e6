# The documented upgrade of a kubeadm worker, in the documented order and with no pauses. kubectl runs on the controller.
# The benchmark also runs a copy in which each shell task is a raw one, which needs no Python on the host.
- hosts: kube_node
  serial: 1
  vars:
    apt: env DEBIAN_FRONTEND=noninteractive apt-get -y
  tasks:
    - name: Install kubeadm
      shell: apt-mark unhold kubeadm && {{ apt }} update && {{ apt }} install 'kubeadm={{ version }}-*' && apt-mark hold kubeadm
    - name: Upgrade the kubelet's configuration
      shell: kubeadm upgrade node
    - name: Drain
      shell: "{{ kubectl }} drain {{ inventory_hostname }} --ignore-daemonsets --timeout=10m"
      delegate_to: localhost
      vars: &controller {ansible_become: false, ansible_python_interpreter: /usr/bin/python3}
    - name: Install and restart the kubelet
      shell: >-
        apt-mark unhold kubelet kubectl && {{ apt }} install 'kubelet={{ version }}-*' 'kubectl={{ version }}-*' &&
        apt-mark hold kubelet kubectl && systemctl daemon-reload && systemctl restart kubelet
    - name: Wait for Ready at the new version, and uncordon
      shell: >-
        {{ kubectl }} wait node/{{ inventory_hostname }} '--for=jsonpath={.status.nodeInfo.kubeletVersion}=v{{ version }}' --timeout=5m &&
        {{ kubectl }} wait node/{{ inventory_hostname }} --for=condition=Ready --timeout=5m &&
        {{ kubectl }} uncordon {{ inventory_hostname }}
      delegate_to: localhost
      vars: *controller
