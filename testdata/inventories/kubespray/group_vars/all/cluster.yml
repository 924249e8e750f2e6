ansible_become: yes
kube_version: 1.30
