# Installs Debian into rootfs/, and unpacks the programs that only the container images need into extras/.

# The default initramfs is slow to make and slower to run under emulation. This one only mounts the disk.
mkdir tiny-initramfs
cat >tiny-initramfs/tiny-initramfs.conf <<'EOF'
AUTO_MODULES=no
MICROCODE=no
INCLUDE_MODULES=virtio_pci,virtio_blk
EOF

mmdebstrap --variant=apt --mode=root --architectures=amd64 \
	--dpkgopt=force-unsafe-io \
	--include=linux-image-cloud-amd64,tiny-initramfs,systemd,systemd-sysv,udev,dbus,kmod \
	--include=openssh-server,sudo,procps,curl,iproute2,iptables,conntrack,ethtool \
	--include=containerd,runc,containernetworking-plugins \
	--essential-hook='copy-in tiny-initramfs /etc' \
	--customize-hook='APT_CONFIG=$MMDEBSTRAP_APT_CONFIG apt-get -o APT::Sandbox::User=root download etcd-server busybox-static' \
	bookworm rootfs

for deb in etcd-server_*.deb busybox-static_*.deb; do
	dpkg-deb --extract "$deb" extras
done
