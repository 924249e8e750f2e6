# Loads the container images into containerd's store. Runs in a chroot, at native speed.

mount -t proc proc /proc
printf 'version = 2\ndisabled_plugins = ["io.containerd.grpc.v1.cri"]\n' >/tmp/build/containerd.toml
containerd --config /tmp/build/containerd.toml --log-level error &
containerd=$!
until ctr version >/dev/null 2>&1; do
	kill -0 $containerd
	sleep 0.2
done

for image in /tmp/build/images/*.tar; do
	ctr --namespace k8s.io images import "$image"
done

kill $containerd
wait $containerd
rm -r /run/containerd
