package host

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"path"
)

const (
	exitMissing = 66
	exitChanged = 75
)

// ErrChanged is a file that is no longer what its edit was made from.
var ErrChanged = errors.New("something else changed it meanwhile")

// ReadFile returns fs.ErrNotExist for a missing file.
func (h Host) ReadFile(ctx context.Context, file string) (string, error) {
	content, err := h.Output(ctx, fmt.Sprintf("[ -e %s ] || exit %d\n%s", Quote(file), exitMissing, Cat(file)))
	if exited(err, exitMissing) {
		err = fs.ErrNotExist
	}
	if err != nil {
		return "", fmt.Errorf("reading %s: %w", file, err)
	}
	return content, nil
}

// Edit is a change to one file.
type Edit struct {
	Path string
	// Mode is for a file that does not exist yet. With zero, a missing file is an error.
	Mode fs.FileMode
	// Change gets the current content, which is empty for a missing file.
	Change func(old string) (string, error)
}

// Write is the edit that gives a file fixed content.
func Write(file string, mode fs.FileMode, content string) Edit {
	return Edit{Path: file, Mode: mode, Change: func(string) (string, error) { return content, nil }}
}

// EditFile replaces the file atomically, keeping its owner, mode and SELinux label, unless the edit changes nothing.
// The first version replaced is kept under backupDir. A file that changes meanwhile is left alone.
func (h Host) EditFile(ctx context.Context, backupDir string, edit Edit) error {
	old, err := h.ReadFile(ctx, edit.Path)
	missing := errors.Is(err, fs.ErrNotExist) && edit.Mode != 0
	if err != nil && !missing {
		return err
	}
	content, err := edit.Change(old)
	if err != nil {
		return fmt.Errorf("%s: %w", edit.Path, err)
	}
	script := create(edit.Path, edit.Mode, content)
	if !missing {
		if content == old {
			return nil
		}
		script = fmt.Sprintf("[ \"$(sha256sum <%s)\" = '%x  -' ] || exit %d\n", Quote(edit.Path), sha256.Sum256([]byte(old)), exitChanged) +
			Backup(backupDir, edit.Path) + replace(edit.Path, content)
	}
	if err = h.Do(ctx, script); exited(err, exitChanged) {
		err = ErrChanged
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", edit.Path, err)
	}
	return nil
}

// Backup is the script that copies a file or tree to the same path under backupDir, unless a copy is there.
func Backup(backupDir, file string) string {
	kept := path.Join(backupDir, file)
	return MakeStateDir + fmt.Sprintf(`if [ -e %[1]s ] && [ ! -e %[2]s ]; then
  mkdir -p %[3]s
  rm -rf %[4]s
  cp -a "$(readlink -f %[1]s)" %[4]s
  mv -f %[4]s %[2]s
fi
`, Quote(file), Quote(kept), Quote(path.Dir(kept)), Quote(kept+".part"))
}

// The new file starts with a dot, so that programs that read whole directories pass over it.
const draftName = `draft="${file%/*}/.${file##*/}.nodelift"` + "\n"

func replace(file, content string) string {
	return fmt.Sprintf("file=$(readlink -f %s)\n", Quote(file)) + draftName + "cp -a \"$file\" \"$draft\"\n" + finish(content)
}

func create(file string, mode fs.FileMode, content string) string {
	return fmt.Sprintf("file=%s\nmkdir -p \"${file%%/*}\"\n", Quote(file)) + draftName +
		fmt.Sprintf(": >\"$draft\"\nchmod %o \"$draft\"\n", mode) + finish(content)
}

func finish(content string) string {
	return Decode([]byte(content), `>"$draft"`) + "sync \"$draft\"\nmv -f \"$draft\" \"$file\"\n"
}

// Decode is the script that sends data, byte for byte, to a redirection such as ">>file".
func Decode(data []byte, redirection string) string {
	return fmt.Sprintf("base64 -d %s <<'END_OF_DATA'\n%s\nEND_OF_DATA\n", redirection, base64.StdEncoding.EncodeToString(data))
}

func exited(err error, code int) bool {
	exit, ok := errors.AsType[*ExitError](err)
	return ok && exit.Code == code
}
