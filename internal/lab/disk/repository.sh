# Packages kubeadm, kubelet and kubectl of each version given as an argument into the flat apt repository repo/.

mkdir repo
for version; do
	for name in kubeadm kubelet kubectl; do
		tree=deb-$name-$version
		mkdir -p "$tree/DEBIAN" "$tree/usr/bin"
		install "kubernetes/$version/bin/$name" "$tree/usr/bin/"
		if [ -d "disk/debs/$name" ]; then cp -r "disk/debs/$name/." "$tree"; fi
		cat >"$tree/DEBIAN/control" <<EOF
Package: $name
Version: $version-1.1
Architecture: amd64
Maintainer: nodelift lab <lab@lab.invalid>
Description: $name for the nodelift lab
EOF
		dpkg-deb -Znone --root-owner-group --build "$tree" repo
		rm -r "$tree"
	done
done

cd repo
apt-ftparchive --no-md5 --no-sha1 --no-sha512 packages . >Packages
apt-ftparchive release . >../Release
mv ../Release .
