package remote

import (
	"context"
	"fmt"
	"net"
	"os"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

func (l *login) agentSigner(key ssh.PublicKey) ssh.Signer {
	for _, signer := range l.agentSigners() {
		if key != nil && sameKey(signer.PublicKey(), plainKey(key)) {
			return signer
		}
	}
	return nil
}

// listAgent talks to the agent for this login only, so that one that was restarted is found again.
func (l *login) listAgent() []ssh.Signer {
	socket := l.target.agentSocket()
	if socket == "" {
		return nil
	}
	conn, err := new(net.Dialer).DialContext(l.ctx, "unix", socket)
	var signers []ssh.Signer
	if err == nil {
		context.AfterFunc(l.ctx, func() { conn.Close() })
		signers, err = agent.NewClient(conn).Signers()
	}
	if err != nil {
		l.evidence = append(l.evidence, fmt.Sprintf("the agent at %s does not answer: %v", socket, rootCause(err)))
	}
	return signers
}

func (t *target) agentSocket() string {
	switch value := t.options.Get("identityagent"); {
	case value == "" || value == "SSH_AUTH_SOCK":
		return os.Getenv("SSH_AUTH_SOCK")
	case strings.EqualFold(value, "none"):
		return ""
	case value[0] == '$' && !strings.HasPrefix(value, "${"):
		return os.Getenv(value[1:])
	default:
		return t.expandPath(value)
	}
}

// agentIsForwarded tells sshd's socket from that of an agent started on this machine, which sets SSH_AGENT_PID.
func (t *target) agentIsForwarded() bool {
	return os.Getenv("SSH_CONNECTION") != "" && os.Getenv("SSH_AGENT_PID") == "" && t.agentSocket() == os.Getenv("SSH_AUTH_SOCK")
}
