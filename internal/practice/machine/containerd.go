package machine

import (
	"regexp"
	"strings"

	"nodelift/internal/practice/shell"
)

// ContainerdDown is what a client says when it cannot reach containerd.
const ContainerdDown = `validate service connection: validate CRI v1 runtime API for endpoint "unix:///run/containerd/containerd.sock": rpc error: code = Unavailable`

func (m *Machine) reachContainerd(p *shell.Process) error {
	if !p.FS.Root || !m.Active("containerd") {
		return p.Failf(1, "FATA[0000] %s", ContainerdDown)
	}
	return nil
}

func (m *Machine) crictl(p *shell.Process, o shell.Options) error {
	if err := m.reachContainerd(p); err != nil {
		return err
	}
	switch verb, image := o.Operands[0], o.Operands[1]; {
	case len(o.Operands) > 2 || verb != "pull" && verb != "inspecti":
		return shell.Refusef("anything but pull and inspecti, of one image")
	case verb == "pull":
		return m.Pull(p.Context, image)
	case !m.HasImage(image):
		return p.Failf(1, "FATA[0000] no such image %q present", image)
	default:
		p.Linef(`{"status": {"repoTags": [%q]}}`, image)
		return nil
	}
}

func (m *Machine) ctr(p *shell.Process, o shell.Options) error {
	if strings.Join(o.Operands, " ") != "images ls" || !o.Has("q") || o.Get("n", "") != "k8s.io" {
		return shell.Refusef("anything but -n k8s.io images ls -q")
	}
	if err := m.reachContainerd(p); err != nil {
		return err
	}
	return p.Run("cat", m.OS.imageList)
}

var manifestURL = regexp.MustCompile(`^https://([^/]+)/v2/(.+)/manifests/([^/]+)$`)

// curl connects to nothing: it answers from what is published.
func (m *Machine) curl(p *shell.Process, o shell.Options) error {
	match := manifestURL.FindStringSubmatch(o.Operands[0])
	if match == nil || len(o.Operands) > 1 || !o.Has("I") || !o.Has("f") || o.Get("o", "") != "/dev/null" {
		return shell.Refusef("anything but asking a registry whether it has a manifest")
	}
	if !m.Published(match[1] + "/" + match[2] + ":" + match[3]) {
		return p.Failf(22, "curl: (22) The requested URL returned error: 404")
	}
	return nil
}
