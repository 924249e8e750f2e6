package remote

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"nodelift/internal/remote/sshconfig"
)

// algorithms applies an option such as "Ciphers +aes128-cbc" to the defaults.
func (t *target) algorithms(keyword string, defaults []string) []string {
	// The library drops names that it does not know, but takes an empty list to mean its defaults.
	const noAlgorithm = "no-algorithm"
	value := t.options.Get(keyword)
	if value == "" {
		return defaults
	}
	names := strings.Split(strings.TrimLeft(value, "+-^"), ",")
	var listed, others []string
	for _, name := range defaults {
		if sshconfig.Match(name, names) {
			listed = append(listed, name)
		} else {
			others = append(others, name)
		}
	}
	var chosen []string
	for _, name := range names {
		if strings.ContainsAny(name, "*?") {
			chosen = append(chosen, listed...)
		} else {
			chosen = append(chosen, name)
		}
	}
	switch value[0] {
	case '+':
		return append(defaults, chosen...)
	case '-':
		return append(others, noAlgorithm)
	case '^':
		return append(chosen, others...)
	}
	return append(chosen, noAlgorithm)
}

// signatureAlgorithms are the ways in which a key may sign. The library takes the first that the server
// announces, and ssh-rsa where it announces nothing, as before OpenSSH 7.2.
func (t *target) signatureAlgorithms(key ssh.PublicKey) []string {
	possible := []string{plainKey(key).Type()}
	if isRSA(key) {
		possible = []string{ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256, ssh.KeyAlgoRSA}
	}
	allowed := t.algorithms("pubkeyacceptedalgorithms", slices.Clone(possible))
	return slices.DeleteFunc(possible, func(name string) bool {
		certified := strings.TrimSuffix(name, "@openssh.com") + "-cert-v01@openssh.com"
		return !slices.Contains(allowed, name) && (plainKey(key).Type() == key.Type() || !slices.Contains(allowed, certified))
	})
}

func isRSA(key ssh.PublicKey) bool { return plainKey(key).Type() == ssh.KeyAlgoRSA }

func explainAlgorithms(gap *ssh.AlgorithmNegotiationError) error {
	option := "KexAlgorithms"
	for word, name := range map[string]string{"host key": "HostKeyAlgorithms", "cipher": "Ciphers", "MAC": "MACs"} {
		if strings.Contains(gap.What, word) {
			option = name
		}
	}
	offered := strings.Join(gap.RequestedAlgorithms, ",")
	return &Error{Kind: Config, Err: gap,
		Summary:  fmt.Sprintf("The server and nodelift have no %s algorithm in common.", gap.What),
		Evidence: fmt.Sprintf("server: %s\nnodelift: %s", offered, strings.Join(gap.SupportedAlgorithms, ",")),
		Remedy:   fmt.Sprintf("Allow one of the server's with --ssh-common-args '-o %s=+NAME'.", option)}
}
