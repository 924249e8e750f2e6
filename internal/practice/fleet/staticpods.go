package fleet

import (
	"crypto/md5"
	"fmt"
	"maps"
	"path"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"nodelift/internal/practice/api"
	"nodelift/internal/practice/sim"
)

const (
	manifestPoll    = 20 * time.Millisecond
	containerRetry  = 250 * time.Millisecond
	containerWarmUp = 100 * time.Millisecond
)

type staticPod struct {
	hash              string
	pod               corev1.Pod
	current, previous *container
	restarts          int32
}

type staticPods struct {
	sync.Mutex
	byFile map[string]*staticPod
}

// Checksum is the MD5 of a text, in hexadecimal.
func Checksum(content string) string { return fmt.Sprintf("%x", md5.Sum([]byte(content))) }

// TendStaticPods starts the host's static pods as if they had been up for long, and has its kubelets look after them from now on.
func (h *Host) TendStaticPods() {
	h.tendStaticPods(true)
	h.World.Go(func() {
		for sim.Sleep(h.World.Context(), manifestPoll) == nil {
			h.tendStaticPods(false)
		}
	})
}

// tendStaticPods is the kubelet's part: it starts what the manifests name, and reports it in mirror pods.
// With settled, containers count as having run for long.
func (h *Host) tendStaticPods(settled bool) {
	h.static.Lock()
	defer h.static.Unlock()
	k := h.fleet.KubeletOf(h.Name)
	if k == nil || k.ManifestDir == "" {
		return
	}
	manifests := map[string]string{}
	entries, _ := h.Files.ReadDir(k.ManifestDir) // without the directory there are none
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			manifests[entry.Name()] = h.Files.Text(path.Join(k.ManifestDir, entry.Name()))
		}
	}
	maps.DeleteFunc(h.static.byFile, func(file string, s *staticPod) bool {
		outdated := s.hash != Checksum(k.PodHash+manifests[file])
		if outdated {
			s.current.stop()
			_ = h.fleet.Store.Pods.Remove(s.pod.Namespace, s.pod.Name, nil) // it may be gone
		}
		return outdated
	})
	for file, manifest := range manifests {
		s := h.static.byFile[file]
		if s == nil {
			if s = h.readStaticPod(manifest, Checksum(k.PodHash+manifest)); s == nil {
				continue
			}
			s.current, h.static.byFile[file] = h.startContainer(s.pod.Spec.Containers[0]), s
			if settled {
				s.current.started = h.Booted()
			}
		} else if !s.current.running() && time.Since(s.current.ended) >= h.World.Delay(containerRetry) {
			s.previous, s.current = s.current, h.startContainer(s.pod.Spec.Containers[0])
			s.restarts++
		}
		h.mirror(s)
	}
}

// readStaticPod returns nil for a file that holds no pod, or one that another file has defined already.
func (h *Host) readStaticPod(manifest, hash string) *staticPod {
	s := &staticPod{hash: hash}
	if yaml.Unmarshal([]byte(manifest), &s.pod) != nil || len(s.pod.Spec.Containers) != 1 {
		return nil
	}
	s.pod.Name, s.pod.Spec.NodeName = s.pod.Name+"-"+h.Name, h.Name
	metav1.SetMetaDataAnnotation(&s.pod.ObjectMeta, corev1.MirrorPodAnnotationKey, hash)
	if h.staticPod(func(other *staticPod) bool { return other.pod.Name == s.pod.Name }) != nil {
		return nil
	}
	return s
}

// staticPod returns one that matches, or nil. The caller holds the lock.
func (h *Host) staticPod(matches func(*staticPod) bool) *staticPod {
	for _, s := range h.static.byFile {
		if matches(s) {
			return s
		}
	}
	return nil
}

func (h *Host) mirror(s *staticPod) {
	spec := s.pod.Spec.Containers[0]
	status := corev1.ContainerStatus{Name: spec.Name, Image: spec.Image, ContainerID: s.current.id, RestartCount: s.restarts}
	last, ready := s.previous, corev1.ConditionFalse
	if s.current.running() {
		status.State.Running = &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(s.current.started).Rfc3339Copy()}
		if status.Ready = s.current.ready.Load() && time.Since(s.current.started) >= h.World.Delay(containerWarmUp); status.Ready {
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
	pods := h.fleet.Store.Pods
	if _, err := pods.Create(&s.pod); err != nil {
		pods.Edit(s.pod.Namespace, s.pod.Name, func(pod *corev1.Pod) { s.pod.Status.DeepCopyInto(&pod.Status) })
	}
}

// StopContainer stops the static pod's container of that name. Only a kubelet starts it again.
func (h *Host) StopContainer(name string) {
	h.static.Lock()
	defer h.static.Unlock()
	if s := h.staticPod(func(s *staticPod) bool { return s.pod.Spec.Containers[0].Name == name }); s != nil {
		s.current.stop()
	}
}

// staticLog is that of the latest container, or of the last that has ended.
func (h *Host) staticLog(pod *corev1.Pod, previous bool) *sim.Lines {
	h.static.Lock()
	defer h.static.Unlock()
	s := h.staticPod(func(s *staticPod) bool { return s.pod.Name == pod.Name })
	switch {
	case s == nil:
		return nil
	case !previous || !s.current.running():
		return &s.current.log
	case s.previous != nil:
		return &s.previous.log
	}
	return nil
}

// RunsManifest reports whether the pod in that file of the manifest directory is Ready, as the file is now.
func (h *Host) RunsManifest(file string) bool {
	h.static.Lock()
	defer h.static.Unlock()
	k, s := h.fleet.KubeletOf(h.Name), h.static.byFile[file]
	return k != nil && s != nil && s.hash == Checksum(k.PodHash+h.Files.Text(path.Join(k.ManifestDir, file))) && s.current.running() && api.PodReady(&s.pod)
}

// SystemPod is one of the cluster's own, which runs wherever it is put.
func SystemPod(name, image string) corev1.PodSpec {
	return corev1.PodSpec{
		HostNetwork: true,
		Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
		Containers:  []corev1.Container{{Name: name, Image: image}},
	}
}
