# Boots a copy of the guests' disk as a system container, and ends when it does. Runs in the run directory, in the
# lab's network namespace and in a mount namespace of its own, with which the mounts and the loop device go away.
name=$1 address=$2 cgroup=$3 disk=$4

# A child of the caller's cgroup in each hierarchy, so the caller's limits still hold. The container sees it as the root.
while IFS=: read -r _ controllers path; do
	hierarchy=${controllers#name=}
	parent=/sys/fs/cgroup/${hierarchy:-unified}$path
	mkdir "$parent/$cgroup"
	case $hierarchy in
	cpuset) cp "$parent/cpuset.cpus" "$parent/cpuset.mems" "$parent/$cgroup" ;;
	# By default a whole node would weigh as much as one thread beside it, and etcd would miss its heartbeats.
	cpu | cpu,cpuacct) echo 8192 >"$parent/$cgroup/cpu.shares" ;;
	devices) devices=$parent/$cgroup ;;
	esac
	echo $$ >"$parent/$cgroup/cgroup.procs"
done <<END
$(cat /proc/self/cgroup)
END

# containerd's overlay snapshotter needs a real filesystem under it. Once mounted, the copy needs no name.
cp --sparse=always --reflink=auto "$disk" "$name.raw"
mkdir "$name"
mount -o loop,noatime,nobarrier "$name.raw" "$name"
rm "$name.raw"
echo 'b *:* rw' >"$devices/devices.deny"

umask 022
install container/init.sh "$name/usr/local/sbin/lab-init"
printf '[Match]\nName=host0\n\n[Network]\nAddress=%s/24\nLinkLocalAddressing=no\n' "$address" >"$name/etc/systemd/network/10-container.network"

# systemd-nspawn keeps its own state in /run.
mount -t tmpfs tmpfs /run
exec systemd-nspawn --directory="$name" --machine="$name" --register=no --keep-unit --console=read-only \
	--network-bridge=br0 --resolv-conf=off --timezone=off --link-journal=no \
	--drop-capability=CAP_SYS_BOOT,CAP_SYS_MODULE,CAP_SYS_TIME,CAP_SYS_RAWIO \
	--system-call-filter=@keyring --system-call-filter='~@swap @clock @module @reboot' \
	/usr/local/sbin/lab-init
