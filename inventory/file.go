package inventory

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"nodelift/inventory/internal/vault"
)

const (
	maxFileSize = 64 << 20
	notUTF8     = "the text is not UTF-8; save the file again in that encoding"
)

var errTooLarge = fmt.Errorf("larger than %d MiB", maxFileSize>>20)

// readText returns a file's text.
func readText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", pathError(err)
	}
	defer file.Close()
	return decodeText(path, file)
}

// decodeText returns text without a byte order mark, with LF line ends.
func decodeText(path string, from io.Reader) (string, error) {
	content, err := io.ReadAll(io.LimitReader(transform.NewReader(from, unicode.BOMOverride(transform.Nop)), maxFileSize+1))
	if err != nil {
		return "", pathError(err)
	}
	if len(content) > maxFileSize {
		return "", fmt.Errorf("%s: the file is %w", path, errTooLarge)
	}
	return strings.ReplaceAll(strings.ReplaceAll(string(content), "\r\n", "\n"), "\r", "\n"), nil
}

// pathError drops the name of the system call, so that the message starts with the file.
func pathError(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%s: %w", failed.Path, failed.Err)
	}
	return err
}

// readDecrypted is readText for a file that may be a vault.
func (l *loader) readDecrypted(path string) (string, error) {
	text, err := readText(path)
	if err != nil || !vault.IsEncrypted(text) {
		return text, err
	}
	if text, err = l.keys.decrypt(text); err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	l.encrypted[path] = true
	return decodeText(path, strings.NewReader(text))
}

// walk visits, in sorted order, the files below dir that skip lets through.
// Hidden entries and editor backups are always left out. Links are followed.
func walk(dir string, skip func(name string, isDir bool) bool, visit func(path string) error) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return pathError(err)
	}
	for _, entry := range entries {
		name, path := entry.Name(), filepath.Join(dir, entry.Name())
		info, err := os.Stat(path)
		switch {
		case strings.HasPrefix(name, ".") || strings.HasSuffix(name, "~") || skip(name, err == nil && info.IsDir()):
			continue
		case err != nil:
			err = pathError(err)
		case info.IsDir():
			err = walk(path, skip, visit)
		case info.Mode().IsRegular():
			err = visit(path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
