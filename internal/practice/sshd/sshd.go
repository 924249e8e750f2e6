// Package sshd is the SSH server of a practice host. It listens on loopback only.
package sshd

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"

	"golang.org/x/crypto/ssh"

	"nodelift/internal/practice/shell"
	"nodelift/internal/practice/sim"
	"nodelift/internal/practice/tree"
)

// Config describes a host to its server.
type Config struct {
	Host       string
	Shell      *shell.Shell
	Authorized ssh.PublicKey
	// Route returns the loopback address behind a forwarding target, if it is known.
	// The address is empty while nothing listens there.
	Route func(host string, port int) (address string, ok bool)
}

// Server is a listening SSH server. It ends with its world.
type Server struct {
	Port    int
	HostKey ssh.PublicKey

	world       *sim.World
	config      Config
	protocol    *ssh.ServerConfig
	unreachable atomic.Bool
	connections sync.Map // net.Conn → nothing
}

// Listen starts a server with a new host key on a free port.
func Listen(world *sim.World, config Config) (*Server, error) {
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	signer, err := ssh.NewSignerFromKey(key)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &Server{Port: listener.Addr().(*net.TCPAddr).Port, HostKey: signer.PublicKey(), world: world, config: config}
	s.protocol = &ssh.ServerConfig{PublicKeyCallback: s.authenticate}
	s.protocol.AddHostKey(signer)
	context.AfterFunc(world.Context(), func() { listener.Close() })
	world.Go(func() { s.accept(listener) })
	return s, nil
}

// SetReachable(false) cuts all connections, and new ones as they arrive.
func (s *Server) SetReachable(reachable bool) {
	s.unreachable.Store(!reachable)
	if !reachable {
		for conn := range s.connections.Range {
			conn.(net.Conn).Close()
		}
	}
}

func (s *Server) authenticate(conn ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
	if conn.User() != tree.Login || !bytes.Equal(key.Marshal(), s.config.Authorized.Marshal()) {
		return nil, errors.New("permission denied")
	}
	return &ssh.Permissions{}, nil
}

func (s *Server) accept(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			if !s.world.Ended() {
				s.world.Violationf(s.config.Host, "sshd ended: %v", err)
				listener.Close()
			}
			return
		}
		s.world.Go(func() { s.serve(conn) })
	}
}

func (s *Server) serve(conn net.Conn) {
	defer conn.Close()
	s.connections.Store(conn, nil)
	defer s.connections.Delete(conn)
	uptime := s.config.Shell.Uptime()
	if s.unreachable.Load() || uptime.Err() != nil {
		return
	}
	defer context.AfterFunc(uptime, func() { conn.Close() })()
	_, channels, requests, err := ssh.NewServerConn(conn, s.protocol)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests) // answers keepalives with a refusal, as OpenSSH does
	for offer := range channels {
		switch offer.ChannelType() {
		case "session":
			s.world.Go(func() { s.session(conn, offer) })
		case "direct-tcpip":
			s.world.Go(func() { s.forward(offer) })
		default:
			s.refuse(offer, "channel type "+offer.ChannelType())
		}
	}
}

func (s *Server) refuse(offer ssh.NewChannel, what string) {
	s.world.Violationf(s.config.Host, "refused %s", what)
	_ = offer.Reject(ssh.Prohibited, "the practice cluster refuses "+what) // the client may be gone
}

// session runs one command. As under OpenSSH without a terminal, the command
// goes on when its client vanishes.
func (s *Server) session(conn net.Conn, offer ssh.NewChannel) {
	channel, requests, err := offer.Accept()
	if err != nil {
		return
	}
	defer channel.Close()
	for request := range requests {
		var exec struct{ Command string }
		accepted := request.Type == "exec" && ssh.Unmarshal(request.Payload, &exec) == nil
		if request.Reply(accepted, nil) != nil || !accepted {
			continue
		}
		go ssh.DiscardRequests(requests)
		uptime := s.config.Shell.Uptime()
		status, dropped := s.run(exec.Command, channel)
		if dropped || uptime.Err() != nil {
			conn.Close()
			return
		}
		_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(struct{ Status uint32 }{uint32(status)}))
		return
	}
}

// run holds a command's output back if a hook is to see it end first.
func (s *Server) run(command string, channel ssh.Channel) (status int, dropped bool) {
	script := func(stdout, stderr io.Writer) int {
		return shell.Status(s.config.Shell.Session(s.config.Shell.Uptime(), false, channel, stdout, stderr).Script(command))
	}
	hook := s.world.Hook()
	if hook == nil {
		return script(channel, channel.Stderr()), false
	}
	if hook(sim.Call{Host: s.config.Host, What: "command"}) == sim.Drop {
		return 0, true
	}
	var stdout, stderr bytes.Buffer
	status = script(&stdout, &stderr)
	if hook(sim.Call{Host: s.config.Host, What: "command", After: true}) == sim.Drop {
		return 0, true
	}
	_, _ = stdout.WriteTo(channel) // the client may be gone
	_, _ = stderr.WriteTo(channel.Stderr())
	return status, false
}

func (s *Server) forward(offer ssh.NewChannel) {
	var target struct {
		Host       string
		Port       uint32
		Origin     string
		OriginPort uint32
	}
	err := ssh.Unmarshal(offer.ExtraData(), &target)
	address, known := s.config.Route(target.Host, int(target.Port))
	if err != nil || !known {
		s.refuse(offer, "forwarding to "+target.Host+": only the API and etcd can be reached")
		return
	}
	conn, err := net.Dial("tcp", address)
	if err != nil {
		_ = offer.Reject(ssh.ConnectionFailed, "Connection refused")
		return
	}
	defer conn.Close()
	channel, requests, err := offer.Accept()
	if err != nil {
		return
	}
	defer channel.Close()
	go ssh.DiscardRequests(requests)
	sim.Splice(channel, conn)
}
