package fleet

import (
	"context"
	"strings"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodelift/internal/practice/shell"
	"nodelift/internal/practice/sim"
)

// container is one run of a static pod's process. It outlives the kubelet that started it.
type container struct {
	id      string
	started time.Time
	log     sim.Lines
	ready   atomic.Bool
	cancel  context.CancelFunc
	done    chan struct{}
	// These are set before done is closed.
	ended  time.Time
	status int
}

func (c *container) running() bool {
	select {
	case <-c.done:
		return false
	default:
		return true
	}
}

func (c *container) stop() {
	c.cancel()
	<-c.done
}

func (c *container) termination() *corev1.ContainerStateTerminated {
	return &corev1.ContainerStateTerminated{
		ContainerID: c.id, ExitCode: int32(c.status),
		StartedAt: metav1.NewTime(c.started).Rfc3339Copy(), FinishedAt: metav1.NewTime(c.ended).Rfc3339Copy(),
	}
}

func (h *Host) startContainer(spec corev1.Container) *container {
	ctx, cancel := context.WithCancel(h.Shell.Uptime())
	runtime, _, _ := strings.Cut(h.Runtime, "://")
	c := &container{id: runtime + "://" + Checksum(sim.UUID()), started: time.Now(), cancel: cancel, done: make(chan struct{})}
	h.World.Go(func() {
		defer close(c.done)
		defer cancel()
		log := c.log.Writer()
		err := h.RunContainer(h.Shell.Session(ctx, true, nil, log, log), spec, func() { c.ready.Store(true) })
		c.ended, c.status = time.Now(), shell.Status(err)
	})
	return c
}
