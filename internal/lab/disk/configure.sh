# Makes a cluster node of the root filesystem, with the Kubernetes version given as the argument. Runs in a chroot.

useradd --create-home --shell /bin/bash --password '*' ops
install -d -m 700 -o ops -g ops /home/ops/.ssh
install -m 600 -o ops -g ops /tmp/build/ops.key.pub /home/ops/.ssh/authorized_keys
install -m 600 -D /tmp/build/root.key.pub /root/.ssh/authorized_keys
chmod 440 /etc/sudoers.d/ops

# Each guest makes its own identity at its first boot, and inherits nothing from the building machine.
rm -f /etc/ssh/ssh_host_* /etc/hostname /etc/resolv.conf /var/lib/dbus/machine-id /etc/apt/sources.list.d/*
: >/etc/machine-id
: >/etc/resolv.conf

apt-get update
DEBIAN_FRONTEND=noninteractive apt-get install -y "kubeadm=$1-1.1" "kubelet=$1-1.1" "kubectl=$1-1.1"
apt-mark hold kubeadm kubelet kubectl

systemctl enable systemd-networkd ssh-host-keys
# A timer would fire when the clock jumps after a reset, and apt's would take the package lock.
systemctl mask apt-daily.timer apt-daily-upgrade.timer dpkg-db-backup.timer e2scrub_all.timer \
	e2scrub_reap.service fstrim.timer systemd-networkd-wait-online.service
