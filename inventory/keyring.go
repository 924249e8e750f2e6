package inventory

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"nodelift/inventory/internal/home"
	"nodelift/inventory/internal/vault"
)

// keyring opens vaults. It remembers the results, as key derivation is slow on purpose.
type keyring struct {
	passwords []string
	opened    sync.Map // ciphertext → func() (string, error)
}

func (k *keyring) load(ctx context.Context, files []string) error {
	for _, file := range files {
		password, err := readVaultPassword(ctx, file)
		if err != nil {
			return fmt.Errorf("vault password: %w", err)
		}
		k.passwords = append(k.passwords, password)
	}
	return nil
}

// readVaultPassword reads a file or runs a script, given as "path" or "label@path".
func readVaultPassword(ctx context.Context, source string) (string, error) {
	label, path := "default", home.Expand(source)
	info, err := os.Stat(path)
	if before, after, labelled := strings.Cut(source, "@"); err != nil && labelled {
		label, path = before, home.Expand(after)
		info, err = os.Stat(path)
	}
	if err != nil {
		return "", pathError(err)
	}
	var args []string
	if strings.HasSuffix(strings.TrimSuffix(path, filepath.Ext(path)), "-client") {
		args = []string{"--vault-id", label}
	}
	text, err := runScript(ctx, path, info, args...)
	if errors.Is(err, errNotProgram) {
		text, err = readText(path)
	}
	if text = strings.TrimSpace(text); err == nil && text == "" {
		err = fmt.Errorf("%s: the password is empty", path)
	}
	return text, err
}

func (k *keyring) decrypt(ciphertext string) (string, error) {
	open, _ := k.opened.LoadOrStore(ciphertext, sync.OnceValues(func() (string, error) {
		return vault.Decrypt(ciphertext, k.passwords)
	}))
	return open.(func() (string, error))()
}
