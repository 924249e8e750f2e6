package machine

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

const pullTime = 300 * time.Millisecond

// HasImage reports whether an image has been pulled.
func (m *Machine) HasImage(image string) bool {
	return slices.Contains(strings.Fields(m.Files.Text(m.OS.imageList)), image)
}

// AddImages stores images as if they had been pulled.
func (m *Machine) AddImages(images ...string) error {
	m.imageLock.Lock()
	defer m.imageLock.Unlock()
	return m.Files.Put(m.OS.imageList, m.Files.Text(m.OS.imageList)+strings.Join(images, "\n")+"\n", 0o600)
}

// Pull fetches an image that the host lacks.
func (m *Machine) Pull(ctx context.Context, image string) error {
	if m.HasImage(image) {
		return nil
	}
	if !m.Published(image) {
		return fmt.Errorf("failed to resolve reference %q: %[1]s: not found", image)
	}
	if err := m.World.Pause(ctx, pullTime); err != nil {
		return err
	}
	return m.AddImages(image)
}
