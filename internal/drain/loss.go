package drain

import (
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"nodelift/internal/host"
	"nodelift/internal/kube"
)

// The flags that consent to each kind of loss.
const (
	UnmanagedFlag = "delete-unmanaged-pods"
	EmptyDirFlag  = "delete-emptydir-data"
)

// Everything is the consent that names nothing in particular.
const Everything = "*"

// Consent holds, by flag, the namespace/name of what may be lost.
type Consent map[string][]string

// Loss is something that evicting a pod destroys.
type Loss struct {
	Flag string
	// Subject is the name that the flag takes.
	Subject string
	What    string
}

// Allows reports whether the operator agreed to the loss.
func (c Consent) Allows(loss Loss) bool {
	return slices.Contains(c[loss.Flag], Everything) || slices.Contains(c[loss.Flag], loss.Subject)
}

// Refused returns the losses that the operator did not agree to.
func (c Consent) Refused(losses []Loss) []Loss {
	return slices.DeleteFunc(slices.Clone(losses), c.Allows)
}

// EmptyVolumes holds the emptyDir volumes that were seen to be empty, as pod UID/volume name.
// Any other is taken to hold data.
type EmptyVolumes map[string]bool

// EmptyVolumesProbe prints what ParseEmptyVolumes reads.
func EmptyVolumesProbe(kubeletRoot string) string {
	return `for volume in ` + host.Quote(kubeletRoot) + `/pods/*/volumes/kubernetes.io~empty-dir/*; do
  if [ -d "$volume" ] && entries=$(ls -A "$volume") && [ -z "$entries" ]; then echo "$volume"; fi
done`
}

// ParseEmptyVolumes reads the output of EmptyVolumesProbe.
func ParseEmptyVolumes(output string) EmptyVolumes {
	empty := EmptyVolumes{}
	for line := range strings.Lines(output) {
		if pod, volume, ok := strings.Cut(strings.TrimSpace(line), "/volumes/kubernetes.io~empty-dir/"); ok {
			empty[path.Base(pod)+"/"+volume] = true
		}
	}
	return empty
}

// Losses returns what evicting the pods would destroy.
func Losses(pods []*corev1.Pod, empty EmptyVolumes) []Loss {
	var losses []Loss
	for _, pod := range pods {
		if pod.DeletionTimestamp != nil || pod.Annotations["cluster-autoscaler.kubernetes.io/safe-to-evict"] == "true" {
			continue
		}
		if !Recreated(pod) {
			losses = append(losses, Loss{UnmanagedFlag, kube.Ref(pod), kube.Ref(pod) + " has no controller that would recreate it"})
		}
		for _, volume := range pod.Spec.Volumes {
			if dir := volume.EmptyDir; dir != nil && dir.Medium == corev1.StorageMediumDefault && !empty[string(pod.UID)+"/"+volume.Name] {
				losses = append(losses, Loss{EmptyDirFlag, dataOwner(pod), fmt.Sprintf("%s has data in its emptyDir %q", kube.Ref(pod), volume.Name)})
			}
		}
	}
	return losses
}

// dataOwner is the pod's workload, unless the name of that, which the pod's author can choose freely,
// would be more than one name in a flag or a shell.
func dataOwner(pod *corev1.Pod) string {
	workload := WorkloadName(pod)
	if _, name, _ := strings.Cut(workload, "/"); len(validation.IsDNS1123Subdomain(name)) > 0 {
		return kube.Ref(pod)
	}
	return workload
}

// Describe lists the losses, one a line.
func Describe(losses []Loss) string {
	lines := make([]string, len(losses))
	for i, loss := range losses {
		lines[i] = loss.What
	}
	return strings.Join(lines, "\n")
}

// Flags returns the exact flags that consent to the losses.
func Flags(losses []Loss) string {
	var flags []string
	for _, flag := range []string{UnmanagedFlag, EmptyDirFlag} {
		var subjects []string
		for _, loss := range losses {
			if loss.Flag == flag {
				subjects = append(subjects, loss.Subject)
			}
		}
		if slices.Sort(subjects); len(subjects) > 0 {
			flags = append(flags, "--"+flag+"="+strings.Join(slices.Compact(subjects), ","))
		}
	}
	return strings.Join(flags, " ")
}
