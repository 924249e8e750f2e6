package openshift

import (
	"context"
	"path"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"nodelift/internal/practice/api"
	"nodelift/internal/practice/shell"
	"nodelift/internal/practice/sim"
)

const (
	manifestDir     = nodeDir + "pods"
	manifestPoll    = 20 * time.Millisecond
	containerRetry  = 250 * time.Millisecond
	containerWarmUp = 100 * time.Millisecond
)

// manifests names each component's file.
var manifests = map[string]string{"api": "apiserver.yaml", "controllers": "controller.yaml", "etcd": "etcd.yaml"}

// container is one run of a static pod's process. It outlives the kubelet that started it.
type container struct {
	id      string
	started time.Time
	log     sim.Lines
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

type staticPod struct {
	manifest          string
	pod               corev1.Pod
	current, previous *container
	restarts          int32
}

type staticPods struct {
	sync.Mutex
	byComponent map[string]*staticPod
}

// tendStaticPods is the kubelet's part: it starts what the manifests name, and reports it in mirror pods.
// With settled, containers count as having run for long.
func (n *Node) tendStaticPods(settled bool) {
	k := n.kubelet.Load()
	if k == nil || !k.registered.Load() || k.flags.get("pod-manifest-path") == "" {
		return
	}
	n.static.Lock()
	defer n.static.Unlock()
	for component, file := range manifests {
		manifest, s := n.Files.Text(path.Join(k.flags.get("pod-manifest-path"), file)), n.static.byComponent[component]
		if s != nil && s.manifest != manifest {
			s.current.stop()
			_ = n.platform.Store.Pods.Remove(s.pod.Namespace, s.pod.Name, nil) // it may be gone
			delete(n.static.byComponent, component)
			s = nil
		}
		if s == nil {
			s = &staticPod{manifest: manifest}
			if yaml.Unmarshal([]byte(manifest), &s.pod) != nil || len(s.pod.Spec.Containers) != 1 {
				continue
			}
			s.pod.Name, s.pod.Spec.NodeName = s.pod.Name+"-"+n.Name, n.Name
			metav1.SetMetaDataAnnotation(&s.pod.ObjectMeta, corev1.MirrorPodAnnotationKey, checksum(manifest))
			s.current, n.static.byComponent[component] = n.startContainer(component, s.pod.Spec.Containers[0].Image), s
			if settled {
				s.current.started = n.Booted
			}
		} else if !s.current.running() && time.Since(s.current.ended) >= n.World.Delay(containerRetry) {
			s.previous, s.current = s.current, n.startContainer(component, s.pod.Spec.Containers[0].Image)
			s.restarts++
		}
		n.mirror(s)
	}
}

func (n *Node) startContainer(component, image string) *container {
	ctx, cancel := context.WithCancel(n.World.Context())
	c := &container{id: "docker://" + checksum(sim.UUID()), started: time.Now(), cancel: cancel, done: make(chan struct{})}
	n.World.Go(func() {
		defer close(c.done)
		defer cancel()
		log := c.log.Writer()
		p := n.Shell.Session(ctx, true, nil, log, log)
		var err error
		if release, known := releaseOfImage(image); component == "etcd" {
			err = n.runEtcd(p)
		} else if known {
			err = n.runMaster(p, release, component, masterConfigFile)
		} else {
			err = p.Failf(125, "Error: image %s not found", image)
		}
		c.ended, c.status = time.Now(), shell.Status(err)
	})
	return c
}

func (n *Node) mirror(s *staticPod) {
	spec := s.pod.Spec.Containers[0]
	status := corev1.ContainerStatus{Name: spec.Name, Image: spec.Image, ContainerID: s.current.id, RestartCount: s.restarts}
	last, ready := s.previous, corev1.ConditionFalse
	if s.current.running() {
		status.State.Running = &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(s.current.started).Rfc3339Copy()}
		if status.Ready = time.Since(s.current.started) >= n.World.Delay(containerWarmUp); status.Ready {
			ready = corev1.ConditionTrue
		}
	} else {
		last, status.State.Waiting = s.current, &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}
	}
	if last != nil {
		status.LastTerminationState.Terminated = last.termination()
	}
	s.pod.Status = corev1.PodStatus{
		Phase: corev1.PodRunning, QOSClass: corev1.PodQOSBestEffort, ContainerStatuses: []corev1.ContainerStatus{status},
		Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}},
	}
	pods := n.platform.Store.Pods
	if _, err := pods.Create(&s.pod); err != nil {
		pods.Edit(s.pod.Namespace, s.pod.Name, func(pod *corev1.Pod) { s.pod.Status.DeepCopyInto(&pod.Status) })
	}
}

// masterRestart stops a component's container. Only a kubelet starts it again.
func (n *Node) masterRestart(p *shell.Process, o shell.Options) error {
	component := o.Operands[0]
	if manifests[component] == "" {
		return shell.Refusef("unknown component")
	}
	if !p.FS.Root {
		return p.Run("docker", "version")
	}
	n.World.Changef(n.Name, "%s", p.CommandLine())
	n.static.Lock()
	defer n.static.Unlock()
	if s := n.static.byComponent[component]; s != nil {
		s.current.stop()
	}
	return nil
}

// staticLog is that of the latest container, or of the last that has ended.
func (n *Node) staticLog(pod *corev1.Pod, previous bool) *sim.Lines {
	n.static.Lock()
	defer n.static.Unlock()
	s := n.static.byComponent[pod.Labels["openshift.io/component"]]
	switch {
	case s == nil || s.pod.Name != pod.Name:
		return nil
	case !previous || !s.current.running():
		return &s.current.log
	case s.previous != nil:
		return &s.previous.log
	}
	return nil
}

// RunsControlPlane reports whether the master's API and etcd are up in pods of that release.
func (n *Node) RunsControlPlane(release Release) bool {
	pod, err := n.platform.Store.Pods.Get(metav1.NamespaceSystem, "master-api-"+n.Name)
	return err == nil && api.PodReady(pod) && pod.Spec.Containers[0].Image == release.image("control-plane") &&
		!slices.Contains([]string{n.API.Address(), n.Etcd.Address()}, "")
}
