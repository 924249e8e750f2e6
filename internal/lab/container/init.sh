#!/bin/sh -eu
# A container's first process. It fits the guests' disk to a kernel that is not theirs, and starts systemd.

# The kubelet and runc make cgroups, below the container's own.
for hierarchy in $(findmnt --noheadings --list --types cgroup --output TARGET); do
	mount -o remount,bind,rw "$hierarchy"
done

# The kubelet would write these settings if they differed, but they are the machine's, and read-only here.
show() {
	file=$(mktemp -p /run)
	echo "$2" >"$file"
	chmod 444 "$file"
	mount --bind -o ro "$file" "/proc/$1"
}
show sys/vm/overcommit_memory 1
show sys/vm/panic_on_oom 0
show sys/kernel/panic 10
show sys/kernel/panic_on_oops 1
show sys/kernel/keys/root_maxkeys 1000000
show sys/kernel/keys/root_maxbytes 25000000
show swaps "$(head -n 1 /proc/swaps)"
# The kubelet does not start without the kernel's log.
ln -s null /dev/kmsg

: >/etc/fstab
systemctl --root=/ --quiet mask systemd-udevd.service systemd-udev-trigger.service systemd-modules-load.service console-getty.service
# No pod may be safer from the machine's OOM killer than the process that started the lab.
sed -i '/sandbox_image/a\  restrict_oom_score_adj = true' /etc/containerd/config.toml

exec /sbin/init
