package lab

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
)

// imageRepository can never resolve, so a missing image fails rather than being pulled.
const imageRepository = "lab.invalid/k8s/"

// A layer maps paths in a container to files of the workshop.
type layer map[string]string

type image struct {
	name       string
	tags       []string
	entrypoint []string
	programs   layer
}

// baseLayer has glibc besides a shell because the control plane is linked dynamically from 1.33 on.
func baseLayer() layer {
	base := layer{
		"bin/busybox":                "extras/bin/busybox",
		"bin/sh":                     "extras/bin/busybox",
		"lib64/ld-linux-x86-64.so.2": "rootfs/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2",
	}
	for _, library := range []string{"libc.so.6", "libdl.so.2", "libpthread.so.0", "libresolv.so.2"} {
		base["lib/x86_64-linux-gnu/"+library] = "rootfs/lib/x86_64-linux-gnu/" + library
	}
	return base
}

func images() []image {
	// Like the real pause, it exits when given -v, which is how kubeadm's test Job runs it.
	idle := []string{"sh", "-c", `[ "$1" != -v ] || exit 0; trap "exit 0" TERM INT; busybox sleep 2147483647 & wait`, "idle"}
	all := []image{
		{name: "pause", tags: []string{"3.10", "3.10.1"}, entrypoint: idle},
		{name: "workload", tags: []string{"1"}, entrypoint: idle},
		{name: "etcd", tags: []string{"3.4.23-0"}, entrypoint: []string{"etcd"}, programs: layer{
			"usr/local/bin/etcd":      "disk/etcd/etcd",
			"usr/local/bin/probe":     "disk/etcd/probe",
			"usr/local/bin/etcd.real": "extras/usr/bin/etcd",
		}},
	}
	for _, version := range versions {
		for _, name := range []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler"} {
			all = append(all, image{name: name, tags: []string{"v" + version}, entrypoint: []string{name},
				programs: layer{"usr/local/bin/" + name: "kubernetes/" + version + "/bin/" + name}})
		}
	}
	return all
}

func (w workshop) writeImages() error {
	if err := os.Mkdir(w.path("images"), 0o755); err != nil {
		return err
	}
	base, err := w.pack(baseLayer())
	if err != nil {
		return err
	}
	for _, img := range images() {
		if err := w.writeImage(img, base); err != nil {
			return fmt.Errorf("image %s: %w", img.name, err)
		}
	}
	return nil
}

// writeImage writes the archive format of "docker save".
func (w workshop) writeImage(img image, base []byte) error {
	programs, err := w.pack(img.programs)
	if err != nil {
		return err
	}
	entrypoint, err := json.Marshal(img.entrypoint)
	if err != nil {
		return err
	}
	var names []string
	for _, tag := range img.tags {
		names = append(names, imageRepository+img.name+":"+tag)
	}
	manifest, err := json.Marshal([]struct {
		Config           string
		RepoTags, Layers []string
	}{{"config.json", names, []string{"base.tar", "programs.tar"}}})
	if err != nil {
		return err
	}
	config := fmt.Appendf(nil, `{"architecture": "amd64", "os": "linux",
		"config": {"Env": ["PATH=/usr/local/bin:/bin"], "Entrypoint": %s},
		"rootfs": {"type": "layers", "diff_ids": ["sha256:%x", "sha256:%x"]}}`,
		entrypoint, sha256.Sum256(base), sha256.Sum256(programs))

	file, err := os.Create(w.path("images/" + img.name + "-" + img.tags[0] + ".tar"))
	if err != nil {
		return err
	}
	err = writeTar(file, map[string][]byte{
		"manifest.json": manifest, "config.json": config, "base.tar": base, "programs.tar": programs,
	})
	return errors.Join(err, file.Close())
}

func (w workshop) pack(sources layer) ([]byte, error) {
	files := map[string][]byte{}
	for path, source := range sources {
		content, err := os.ReadFile(w.path(source))
		if err != nil {
			return nil, err
		}
		files[path] = content
	}
	var archive bytes.Buffer
	err := writeTar(&archive, files)
	return archive.Bytes(), err
}

func writeTar(out io.Writer, files map[string][]byte) error {
	archive := tar.NewWriter(out)
	for _, path := range slices.Sorted(maps.Keys(files)) {
		if err := archive.WriteHeader(&tar.Header{Name: path, Mode: 0o755, Size: int64(len(files[path]))}); err != nil {
			return err
		}
		if _, err := archive.Write(files[path]); err != nil {
			return err
		}
	}
	return archive.Close()
}
