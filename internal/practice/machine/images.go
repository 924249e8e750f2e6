package machine

import (
	"crypto/sha256"
	"slices"
	"strings"
	"time"

	"nodelift/internal/practice/shell"
)

const (
	pullTime = 300 * time.Millisecond
	// imageList has a line for each image that has been pulled.
	imageList = "/var/lib/docker/images"
)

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
		return m.pull(p, operands[0])
	case verb == "images" && o.Has("q") && len(operands) == 1:
		if m.hasImage(operands[0]) {
			p.Linef("%.6x", sha256.Sum256([]byte(operands[0])))
		}
	case verb == "run" && len(operands) == 1 && m.RunImage != nil:
		return m.RunImage(p, operands[0])
	default:
		return shell.Refusef("anything but images -q, pull, run and version")
	}
	return nil
}

func (m *Machine) hasImage(image string) bool {
	return slices.Contains(strings.Fields(m.Files.Text(imageList)), image)
}

func (m *Machine) pull(p *shell.Process, image string) error {
	if !m.Published(image) {
		return p.Failf(1, "manifest for %s not found", image)
	}
	if m.hasImage(image) {
		p.Linef("Status: Image is up to date for %s", image)
		return nil
	}
	if err := m.World.Pause(p.Context, pullTime); err != nil {
		return err
	}
	p.Linef("Status: Downloaded newer image for %s", image)
	return m.Files.Put(imageList, m.Files.Text(imageList)+image+"\n", 0o600)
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
