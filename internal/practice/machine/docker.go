package machine

import (
	"crypto/sha256"
	"strings"

	"nodelift/internal/practice/shell"
)

// DockerVersion is that of every RHEL 7 host.
const DockerVersion = "1.13.1"

// DockerDown is what a client says when it cannot reach docker.
const DockerDown = "Cannot connect to the Docker daemon at unix:///var/run/docker.sock. Is the docker daemon running?"

func (m *Machine) docker(p *shell.Process, o shell.Options) error {
	switch verb, operands := o.Operands[0], o.Operands[1:]; {
	case !p.FS.Root:
		return p.Failf(1, "Got permission denied while trying to connect to the Docker daemon socket at unix:///var/run/docker.sock")
	case !m.Active("docker"):
		return p.Failf(1, DockerDown)
	case verb == "version" && o.Get("f", "") == "{{.Server.Version}}":
		p.Linef(DockerVersion)
	case verb == "version" && !o.Has("f"):
		p.Linef("Client:\n Version:         %s\n\nServer:\n Version:         %[1]s", DockerVersion)
	case verb == "pull" && len(operands) == 1:
		return m.dockerPull(p, operands[0])
	case verb == "images" && o.Has("q") && len(operands) == 1:
		if m.HasImage(operands[0]) {
			p.Linef("%.6x", sha256.Sum256([]byte(operands[0])))
		}
	case verb == "run" && len(operands) == 1 && m.RunImage != nil:
		return m.RunImage(p, operands[0])
	default:
		return shell.Refusef("anything but images -q, pull, run and version")
	}
	return nil
}

func (m *Machine) dockerPull(p *shell.Process, image string) error {
	if !m.Published(image) {
		return p.Failf(1, "manifest for %s not found", image)
	}
	status := "Downloaded newer image"
	if m.HasImage(image) {
		status = "Image is up to date"
	}
	if err := m.Pull(p.Context, image); err != nil {
		return err
	}
	p.Linef("Status: %s for %s", status, image)
	return nil
}

func (m *Machine) skopeo(p *shell.Process, o shell.Options) error {
	image, remote := strings.CutPrefix(o.Operands[1], "docker://")
	if o.Operands[0] != "inspect" || !remote {
		return shell.Refusef("anything but inspecting an image in a registry")
	}
	if !m.Published(image) {
		return p.Failf(1, "FATA[0000] Error reading manifest in %s: manifest unknown: manifest unknown", image)
	}
	p.Linef("{\n    \"Name\": %q,\n    \"Digest\": \"sha256:%x\"\n}", image, sha256.Sum256([]byte(image)))
	return nil
}
