package remote

import (
	"cmp"
	"context"
	"net"
	"os"
	"syscall"
)

// proxyCommandDescriptors are a proxy command's socket, its stderr and the handle of its process.
const proxyCommandDescriptors = 3

// proxyConn is the stdin and stdout of a ProxyCommand.
type proxyConn struct {
	net.Conn
	hangUp context.CancelFunc
	exited chan struct{}
	stderr lastWords // to be read only after Close
}

func startProxy(command string) (net.Conn, error) {
	conn, childEnd, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer childEnd.Close()
	ctx, hangUp := context.WithCancel(context.Background())
	p := &proxyConn{Conn: conn, hangUp: hangUp, exited: make(chan struct{})}
	cmd := detachedCommand(ctx, cmp.Or(os.Getenv("SHELL"), "/bin/sh"), "-c", "exec "+command)
	// Without a terminal, ssh would otherwise put its questions in a window.
	cmd.Env = append([]string{"SSH_ASKPASS_REQUIRE=never"}, os.Environ()...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = childEnd, childEnd, &p.stderr
	if err := cmd.Start(); err != nil {
		hangUp()
		conn.Close()
		return nil, err
	}
	go func() {
		_ = cmd.Wait() // the broken stream tells of the failure, and stderr of its cause
		close(p.exited)
	}()
	return p, nil
}

func socketPair() (net.Conn, *os.File, error) {
	syscall.ForkLock.RLock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(fds[0])
		syscall.CloseOnExec(fds[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, err
	}
	ours, theirs := os.NewFile(uintptr(fds[0]), "proxy"), os.NewFile(uintptr(fds[1]), "proxy")
	defer ours.Close()
	conn, err := net.FileConn(ours)
	if err != nil {
		theirs.Close()
	}
	return conn, theirs, err
}

func (p *proxyConn) Close() error {
	err := p.Conn.Close()
	p.hangUp()
	<-p.exited
	return err
}
