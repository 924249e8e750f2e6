# A Kubespray cluster behind a bastion, in Zürich.
all:
  vars:
    ansible_user: deploy
    site: Zürich
  hosts:
    gate:
      ansible_host: 192.0.2.1
      ansible_port: 2222
    cp1:
      ansible_host: 198.51.100.11
  children:
    bastion:
      hosts:
        gate:
    kube_control_plane:
      hosts:
        cp1:
    etcd:
      children:
        kube_control_plane:
    kube_node:
      hosts:
        worker[1:2]:
          ansible_host: "{{ inventory_hostname }}.example.com"
          rack: salle n° 2
