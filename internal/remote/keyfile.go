package remote

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/crypto/ssh"

	"nodelift/internal/remote/sshconfig"
)

const passphraseTries = 3

// keyFile is an identity on disk, read once for all hosts.
type keyFile struct {
	path      string
	public    ssh.PublicKey // nil for an encrypted PEM key with no .pub beside it
	cert      *ssh.Certificate
	signer    ssh.Signer // nil if encrypted, or if only an agent can use the key
	encrypted []byte
	unlocked  ssh.Signer // written during a turn at the prompter
}

func (p *Pool) keyFile(path string) (*keyFile, error) {
	return p.keys.get(path, func() (*keyFile, error) { return readKeyFile(path) })
}

func readKeyFile(path string) (*keyFile, error) {
	k := &keyFile{path: path, public: readPublicKey(strings.TrimSuffix(path, ".pub") + ".pub")}
	k.cert, _ = readPublicKey(path + "-cert.pub").(*ssh.Certificate)
	text, err := sshconfig.ReadFile(path)
	if err == nil {
		k.signer, err = ssh.ParsePrivateKey(text)
	}
	locked, isLocked := errors.AsType[*ssh.PassphraseMissingError](err)
	switch {
	case err == nil:
		k.public = k.signer.PublicKey()
	case isLocked:
		k.encrypted = text
		if locked.PublicKey != nil {
			k.public = locked.PublicKey
		}
	case k.public == nil:
		return nil, err
	}
	return k, nil
}

func readPublicKey(path string) ssh.PublicKey {
	text, _ := sshconfig.ReadFile(path)
	key, _, _, _, _ := ssh.ParseAuthorizedKey(text) // these files are optional
	return key
}

// unlock asks for the passphrase. A wrong one shows at once and harms nothing, so it may be typed again.
func (k *keyFile) unlock(ctx context.Context, p *prompts) (ssh.Signer, error) {
	_, err := p.once(ctx, k.path, func(ctx context.Context) (string, error) {
		prompt := "Passphrase for " + k.path
		for range passphraseTries {
			passphrase, err := p.prompter.Secret(ctx, prompt)
			if err != nil {
				return "", err
			}
			k.unlocked, err = ssh.ParsePrivateKeyWithPassphrase(k.encrypted, []byte(passphrase))
			if passphrase == "" || !errors.Is(err, x509.IncorrectPasswordError) {
				return "", err
			}
			prompt = fmt.Sprintf("Wrong passphrase. Passphrase for %s", k.path)
		}
		return "", x509.IncorrectPasswordError
	})
	if err != nil {
		return nil, err
	}
	return k.unlocked, nil
}
