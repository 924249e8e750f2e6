package lab

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"strings"
)

func (l *Lab) monitorSocket(n node) string { return l.runFile(n.Name + ".qmp") }

// monitor runs a command of qemu's monitor that prints nothing when it succeeds.
func (l *Lab) monitor(ctx context.Context, n node, line string) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	conn, err := new(net.Dialer).DialContext(ctx, "unix", l.monitorSocket(n))
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { conn.Close() })

	_, err = fmt.Fprintf(conn, `{"execute": "qmp_capabilities"}
		{"execute": "human-monitor-command", "arguments": {"command-line": %q}, "id": "ours"}`, line)
	if err != nil {
		return err
	}
	for messages := json.NewDecoder(conn); ; {
		var reply struct {
			ID     string
			Return json.RawMessage
			Error  struct{ Desc string }
		}
		if err := messages.Decode(&reply); err != nil {
			return fmt.Errorf("%s: %w", line, err)
		}
		if reply.ID != "ours" {
			continue // the greeting, or an event
		}
		if complaint := reply.Error.Desc + strings.Trim(string(reply.Return), `"`); complaint != "" {
			return fmt.Errorf("%s: %s", line, complaint)
		}
		return nil
	}
}
