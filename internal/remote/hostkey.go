package remote

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"golang.org/x/crypto/ssh"
)

// hostRecords are the lines of known_hosts that name one host.
type hostRecords []hostRecord

func (records hostRecords) marked(marker string) hostRecords {
	return slices.DeleteFunc(slices.Clone(records), func(r hostRecord) bool { return r.marker != marker })
}

func (records hostRecords) has(marker string, key ssh.PublicKey) bool {
	return slices.ContainsFunc(records, func(r hostRecord) bool { return r.marker == marker && sameKey(r.key, key) })
}

func sameKey(a, b ssh.PublicKey) bool { return bytes.Equal(a.Marshal(), b.Marshal()) }

// algorithms puts the kinds of key that are on record first. Otherwise a server with several keys
// would show one that is not, and look like an impostor.
func (records hostRecords) algorithms(t *target) []string {
	all := t.algorithms("hostkeyalgorithms", []string{
		ssh.KeyAlgoED25519, ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521,
		ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256, ssh.KeyAlgoRSA,
		ssh.CertAlgoED25519v01, ssh.CertAlgoECDSA256v01, ssh.CertAlgoECDSA384v01, ssh.CertAlgoECDSA521v01,
		ssh.CertAlgoRSASHA512v01, ssh.CertAlgoRSASHA256v01, ssh.CertAlgoRSAv01,
	})
	rank := func(algorithm string) int {
		if strings.Contains(algorithm, "-cert-") && len(records.marked("cert-authority")) > 0 {
			return 0
		}
		if algorithm == ssh.KeyAlgoRSASHA512 || algorithm == ssh.KeyAlgoRSASHA256 {
			algorithm = ssh.KeyAlgoRSA
		}
		if slices.ContainsFunc(records, func(r hostRecord) bool { return r.marker == "" && r.key.Type() == algorithm }) {
			return 1
		}
		return 2
	}
	slices.SortStableFunc(all, func(a, b string) int { return rank(a) - rank(b) })
	return all
}

// vouchFor reports whether the records hold the key, or an authority that certified it for this name.
func (records hostRecords) vouchFor(key ssh.PublicKey, name string) bool {
	if cert, ok := key.(*ssh.Certificate); ok && cert.CertType == ssh.HostCert &&
		records.has("cert-authority", cert.SignatureKey) && new(ssh.CertChecker).CheckCert(name, cert) == nil {
		return true
	}
	return records.has("", plainKey(key))
}

func (records hostRecords) revoke(key ssh.PublicKey) bool {
	cert, certified := key.(*ssh.Certificate)
	return records.has("revoked", plainKey(key)) || certified && records.has("revoked", cert.SignatureKey)
}

func plainKey(key ssh.PublicKey) ssh.PublicKey {
	if cert, ok := key.(*ssh.Certificate); ok {
		return cert.Key
	}
	return key
}

func describeKey(key ssh.PublicKey) string { return key.Type() + " " + ssh.FingerprintSHA256(key) }

// checkHostKey decides as OpenSSH does under StrictHostKeyChecking.
func (h *handshake) checkHostKey(known hostRecords, shown ssh.PublicKey) error {
	l, t, key := h.link, h.link.target, plainKey(shown)
	policy := strings.ToLower(t.options.Get("stricthostkeychecking"))
	asks := policy == "" || policy == "ask"
	unchecked := !t.options.Enabled("stricthostkeychecking", true) || asks && t.unchecked
	if unchecked {
		l.warn("Host key checking is off, so nothing proves that this is the right host.")
	}
	if len(known.marked("")) == 0 && t.knownAs() != t.keyName() {
		// A key on record for the name without the port is accepted, but never counts as changed.
		portless, _ := l.pool.knownHosts.lookupName(t, t.keyName())
		known = slices.Concat(known, portless.marked("revoked"))
		if !known.revoke(shown) && portless.vouchFor(shown, t.keyName()) {
			return nil
		}
	}
	switch recorded := known.marked(""); {
	case known.revoke(shown):
		return &Error{Kind: HostKey, Summary: fmt.Sprintf("The host key of %s is marked as revoked.", t.knownAs()),
			Evidence: describeKey(key), Remedy: "Give the host a new key. The old one is listed under @revoked in known_hosts."}
	case known.vouchFor(shown, t.keyName()):
		return nil
	case len(recorded) > 0 && unchecked:
		h.keyChanged.Store(true)
		l.warn("The host key differs from the one in known_hosts, so no login password is sent to this host.")
		return nil
	case len(recorded) > 0:
		return changedKeyError(t, recorded, key)
	case unchecked:
		return nil
	case policy != "accept-new" && (!asks || !h.approved(key)):
		return &Error{Kind: HostKey, Summary: fmt.Sprintf("The host key of %s is not in known_hosts.", t.knownAs()),
			Evidence: "offered: " + describeKey(key),
			Remedy: "Compare the fingerprint with the host's own, then approve it in nodelift on a terminal, or by logging in once with ssh. " +
				"To trust every new host, pass --ssh-common-args '-o StrictHostKeyChecking=accept-new'."}
	}
	if err := l.pool.knownHosts.add(t, key); err != nil {
		l.warn(fmt.Sprintf("The host key could not be saved: %v.", err))
	}
	return nil
}

func (h *handshake) approved(key ssh.PublicKey) bool {
	defer h.pause()()
	return h.prompts().trust(h.ctx, h.link.target.knownAs(), describeKey(key))
}

func changedKeyError(t *target, recorded hostRecords, key ssh.PublicKey) error {
	old := recorded[max(0, slices.IndexFunc(recorded, func(r hostRecord) bool { return r.key.Type() == key.Type() }))]
	return &Error{
		Kind:     HostKey,
		Summary:  fmt.Sprintf("The host key of %s has changed: the host was reinstalled, or another machine is answering.", t.knownAs()),
		Evidence: fmt.Sprintf("offered: %s\non record: %s (%s line %d)", describeKey(key), describeKey(old.key), old.file, old.line),
		Remedy: fmt.Sprintf("If %s is the host's true key, remove %s from %s line %d: %s", ssh.FingerprintSHA256(key), ssh.FingerprintSHA256(old.key),
			old.file, old.line, shellescape.QuoteCommand([]string{"ssh-keygen", "-f", old.file, "-R", t.knownAs()})),
	}
}
