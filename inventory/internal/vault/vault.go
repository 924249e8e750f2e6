// Package vault decrypts Ansible Vault, formats 1.1 and 1.2.
package vault

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"strings"
)

const (
	rounds  = 10_000
	keySize = 32
)

var (
	// ErrNoPassword means that the vault is well formed but no password was given.
	ErrNoPassword = errors.New("encrypted with Ansible Vault; give the password with --vault-password-file")
	// ErrWrongPassword means that no password opens the vault, or that it was altered.
	ErrWrongPassword = errors.New("the vault password is wrong, or the vault was altered")

	errDamaged = errors.New("the vault is damaged")
)

// IsEncrypted reports whether text starts like a vault.
func IsEncrypted(text string) bool { return strings.HasPrefix(text, "$ANSIBLE_VAULT;") }

// Decrypt opens a vault with the first password that fits.
func Decrypt(text string, passwords []string) (string, error) {
	box, err := parse(text)
	if err != nil {
		return "", err
	}
	if len(passwords) == 0 {
		return "", ErrNoPassword
	}
	for _, password := range passwords {
		if plain, err := box.open(password); !errors.Is(err, ErrWrongPassword) {
			return plain, err
		}
	}
	return "", ErrWrongPassword
}

type envelope struct{ salt, mac, ciphertext []byte }

func parse(text string) (envelope, error) {
	lines := strings.Fields(text)
	if len(lines) < 2 || !IsEncrypted(lines[0]) {
		return envelope{}, errDamaged
	}
	if header := strings.Split(lines[0], ";"); len(header) < 3 || header[2] != "AES256" {
		return envelope{}, errors.New("the vault's cipher is not AES256")
	}
	body, err := hex.DecodeString(strings.Join(lines[1:], ""))
	fields := strings.Split(string(body), "\n")
	if err != nil || len(fields) != 3 {
		return envelope{}, errDamaged
	}
	var parts [3][]byte
	for i, field := range fields {
		if parts[i], err = hex.DecodeString(field); err != nil || field == "" {
			return envelope{}, errDamaged
		}
	}
	return envelope{salt: parts[0], mac: parts[1], ciphertext: parts[2]}, nil
}

func (e envelope) open(password string) (string, error) {
	keys, err := pbkdf2.Key(sha256.New, password, e.salt, rounds, 2*keySize+aes.BlockSize)
	if err != nil {
		return "", err
	}
	mac := hmac.New(sha256.New, keys[keySize:2*keySize])
	mac.Write(e.ciphertext)
	if !hmac.Equal(mac.Sum(nil), e.mac) {
		return "", ErrWrongPassword
	}
	block, err := aes.NewCipher(keys[:keySize])
	if err != nil {
		return "", err
	}
	plain := make([]byte, len(e.ciphertext))
	cipher.NewCTR(block, keys[2*keySize:]).XORKeyStream(plain, e.ciphertext)
	padding := int(plain[len(plain)-1])
	if padding == 0 || padding > min(aes.BlockSize, len(plain)) {
		return "", errDamaged
	}
	return string(plain[:len(plain)-padding]), nil
}
