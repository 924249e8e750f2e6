package lab

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// cached returns the directory under root that build filled for these sources and inputs, and builds it if there is
// none. The directory gets its name only once it is whole. Outdated and half-built ones of its kind are removed.
func cached(root, kind string, sources fs.FS, inputs string, build func(dir string) error) (string, error) {
	key, err := cacheKey(sources, inputs)
	if err != nil {
		return "", err
	}
	dir := filepath.Join(root, kind+"-"+key)
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	if err := evict(root, kind); err != nil {
		return "", err
	}
	partial, err := os.MkdirTemp(root, kind+"-partial-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(partial)
	if err := build(partial); err != nil {
		return "", fmt.Errorf("building the %s: %w", kind, err)
	}
	if err := flush(partial); err != nil {
		return "", err
	}
	return dir, os.Rename(partial, dir)
}

func cacheKey(sources fs.FS, inputs string) (string, error) {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q", inputs)
	err := eachFile(sources, func(path string) error {
		content, err := fs.ReadFile(sources, path)
		fmt.Fprintf(hash, "%q%q", path, content)
		return err
	})
	return fmt.Sprintf("%.8x", hash.Sum(nil)), err
}

func evict(root, kind string) error {
	entries, err := filepath.Glob(filepath.Join(root, kind+"-*"))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		// Renamed first, so that an interrupted removal leaves nothing that looks whole.
		doomed := entry + ".old"
		if err := os.Rename(entry, doomed); err != nil {
			return err
		}
		if err := os.RemoveAll(doomed); err != nil {
			return err
		}
	}
	return nil
}

// flush puts the files' content on the disk, lest a power cut keep the rename and lose the content.
func flush(dir string) error {
	return eachFile(os.DirFS(dir), func(path string) error {
		file, err := os.Open(filepath.Join(dir, path))
		if err != nil {
			return err
		}
		return errors.Join(file.Sync(), file.Close())
	})
}

func eachFile(tree fs.FS, visit func(path string) error) error {
	return fs.WalkDir(tree, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		return visit(path)
	})
}
