# Joins the downloaded and generated parts into base.raw, vmlinuz and initrd.img in the directory above.
# The argument is the Kubernetes version to install.

cp -r disk/guest/. rootfs
mv repo rootfs/srv/repo
mkdir rootfs/tmp/build
mv images rootfs/tmp/build/
cp ../*.key.pub disk/configure.sh disk/import-images.sh rootfs/tmp/build/

# containerd needs its root to be a mount point.
mount --bind rootfs rootfs
in_guest() { env -i PATH=/usr/sbin:/usr/bin unshare --net chroot rootfs sh -eu "$@"; }
in_guest /tmp/build/configure.sh "$1"
in_guest /tmp/build/import-images.sh
umount --recursive rootfs
rm -r rootfs/tmp/build

cp rootfs/boot/vmlinuz-* ../vmlinuz
cp rootfs/boot/initrd.img-* ../initrd.img
cp "kubernetes/$1/bin/kubectl" ../kubectl
mke2fs -q -t ext4 -E lazy_itable_init=0 -d rootfs ../base.raw 20G
