package remote

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"al.essio.dev/pkg/shellescape"
	"golang.org/x/crypto/ssh"
)

// identity is a key or certificate to offer. Its private half is fetched only once a server accepts it,
// so no passphrase is asked for a key that would not have worked.
type identity struct {
	name       string
	public     ssh.PublicKey
	signer     func() (ssh.Signer, error)
	algorithms []string
}

func (i identity) Algorithms() []string { return i.algorithms }

func (i identity) PublicKey() ssh.PublicKey { return i.public }

func (i identity) Sign(random io.Reader, data []byte) (*ssh.Signature, error) {
	return i.SignWithAlgorithm(random, data, "")
}

func (i identity) SignWithAlgorithm(random io.Reader, data []byte, algorithm string) (*ssh.Signature, error) {
	signer, err := i.signer()
	if err != nil {
		return nil, err
	}
	if s, ok := signer.(ssh.AlgorithmSigner); ok {
		return s.SignWithAlgorithm(random, data, algorithm)
	}
	return signer.Sign(random, data)
}

// namedIdentities come before all others: behind a full agent, the server would hang up before their turn.
func (l *login) namedIdentities() []identity {
	return l.fileIdentities(l.target.namedKeys(), true)
}

// otherIdentities follow OpenSSH: configured keys that the agent holds, the agent's other keys, then the remaining files.
func (l *login) otherIdentities() []identity {
	t := l.target
	paths := t.pathsOr("identityfile", "~/.ssh/id_rsa", "~/.ssh/id_ecdsa", "~/.ssh/id_ecdsa_sk", "~/.ssh/id_ed25519", "~/.ssh/id_ed25519_sk")
	var first, held, rest []identity
	for _, id := range l.fileIdentities(paths, false) {
		if l.agentSigner(id.public) != nil {
			first = append(first, id)
		} else {
			rest = append(rest, id)
		}
	}
	if !t.options.Enabled("identitiesonly", false) {
		for _, signer := range l.agentSigners() {
			if public, err := ssh.ParsePublicKey(signer.PublicKey().Marshal()); err == nil {
				held = append(held, l.withCertificates(l.agentIdentity(signer, public), nil)...)
			}
		}
	}
	return slices.Concat(first, held, rest)
}

func (l *login) spareIdentities() []identity {
	return l.fileIdentities(l.link.recall(&l.link.spareKeys), false)
}

func (l *login) agentIdentity(signer ssh.Signer, public ssh.PublicKey) identity {
	return identity{name: "agent key " + ssh.FingerprintSHA256(plainKey(public)), public: public,
		signer: func() (ssh.Signer, error) {
			l.usedAgent = true
			return signer, nil
		}}
}

func (l *login) fileIdentities(paths []string, mustExist bool) []identity {
	var identities []identity
	for _, path := range paths {
		k, err := l.link.pool.keyFile(path)
		if err != nil {
			if mustExist || !errors.Is(err, fs.ErrNotExist) {
				l.note(fmt.Sprintf("The key %s cannot be read: %v.", path, rootCause(err)), "Name the right file with --private-key or ansible_ssh_private_key_file.")
			}
			continue
		}
		id := identity{name: path, public: k.public, signer: func() (ssh.Signer, error) { return l.privateHalf(k) }}
		if id.public == nil {
			l.deferred = append(l.deferred, k)
			continue
		}
		identities = append(identities, l.withCertificates(id, k.cert)...)
	}
	return identities
}

// deferredIdentities are encrypted keys whose public half is unknown until they are unlocked.
// They come last, so that an agent that holds them saves the question.
func (l *login) deferredIdentities() []identity {
	var identities []identity
	for _, k := range l.deferred {
		if signer, err := l.privateHalf(k); err == nil {
			id := identity{name: k.path, public: signer.PublicKey(), signer: func() (ssh.Signer, error) { return signer, nil }}
			identities = append(identities, l.withCertificates(id, k.cert)...)
		}
	}
	return identities
}

// withCertificates puts the key's certificates ahead of it.
func (l *login) withCertificates(id identity, beside *ssh.Certificate) []identity {
	certs := []*ssh.Certificate{beside}
	for _, path := range l.target.pathsOr("certificatefile") {
		cert, _ := readPublicKey(path).(*ssh.Certificate)
		certs = append(certs, cert)
	}
	var identities []identity
	for _, cert := range certs {
		if cert != nil && sameKey(cert.Key, id.public) {
			identities = append(identities, identity{name: "certificate for " + id.name, public: cert, signer: id.signer})
		}
	}
	return append(identities, id)
}

func (l *login) privateHalf(k *keyFile) (ssh.Signer, error) {
	if k.signer != nil {
		return k.signer, nil
	}
	if signer := l.agentSigner(k.public); signer != nil {
		l.usedAgent = true
		return signer, nil
	}
	addToAgent := "Load it into an agent with `ssh-add " + shellescape.Quote(k.path) + "`"
	if k.encrypted == nil {
		l.note(fmt.Sprintf("The key %s can be used only through an agent, and none holds it.", k.path), addToAgent+".")
		return nil, fs.ErrNotExist
	}
	defer l.pause()()
	signer, err := k.unlock(l.ctx, l.prompts())
	if err != nil {
		l.note(fmt.Sprintf("The key %s needs its passphrase.", k.path), addToAgent+", or run nodelift on a terminal.")
	}
	return signer, err
}
