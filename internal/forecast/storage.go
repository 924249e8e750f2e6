package forecast

import (
	"encoding/json"
	"iter"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// alphaAffinity held a local volume's node affinity before 1.10.
const alphaAffinity = "volume.alpha.kubernetes.io/node-affinity"

// storage holds the volumes by the claim that is bound to each.
type storage map[types.NamespacedName]*corev1.PersistentVolume

func indexStorage(s Snapshot) storage {
	volumes := map[string]*corev1.PersistentVolume{}
	for _, volume := range s.Volumes {
		volumes[volume.Name] = volume
	}
	bound := storage{}
	for _, claim := range s.Claims {
		bound[types.NamespacedName{Namespace: claim.Namespace, Name: claim.Name}] = volumes[claim.Spec.VolumeName]
	}
	return bound
}

func claims(pod *corev1.Pod) iter.Seq[types.NamespacedName] {
	return func(yield func(types.NamespacedName) bool) {
		for i := range pod.Spec.Volumes {
			if claim := pod.Spec.Volumes[i].PersistentVolumeClaim; claim != nil && !yield(types.NamespacedName{Namespace: pod.Namespace, Name: claim.ClaimName}) {
				return
			}
		}
	}
}

// reaching returns the nodes that can mount the volume.
func (x *nodeIndex) reaching(volume *corev1.PersistentVolume) nodeSet {
	set := x.none().SetAll()
	if affinity := volume.Spec.NodeAffinity; affinity != nil && affinity.Required != nil {
		set.InPlaceIntersection(x.matching(affinity.Required))
	} else if text, found := volume.Annotations[alphaAffinity]; found {
		var old corev1.NodeAffinity
		if json.Unmarshal([]byte(text), &old) == nil && old.RequiredDuringSchedulingIgnoredDuringExecution != nil {
			set.InPlaceIntersection(x.matching(old.RequiredDuringSchedulingIgnoredDuringExecution))
		}
	}
	// Each label has a successor, which stands in for it on nodes that lack it.
	zoneLabels := [][2]string{
		{corev1.LabelFailureDomainBetaZone, corev1.LabelTopologyZone}, {corev1.LabelTopologyZone, corev1.LabelTopologyZone},
		{corev1.LabelFailureDomainBetaRegion, corev1.LabelTopologyRegion}, {corev1.LabelTopologyRegion, corev1.LabelTopologyRegion},
	}
	for _, keys := range zoneLabels {
		value, zonal := volume.Labels[keys[0]]
		if !zonal {
			continue
		}
		zones := strings.Split(value, "__")
		admitted := x.none().SetAll() // a node that is in no zone at all takes any volume
		for _, other := range zoneLabels {
			admitted.InPlaceDifference(x.topology(other[0]).labelled)
		}
		admitted.InPlaceUnion(x.labelledAs(keys[0], zones...))
		admitted.InPlaceUnion(x.labelledAs(keys[1], zones...).Difference(x.topology(keys[0]).labelled))
		set.InPlaceIntersection(admitted)
	}
	return set
}

// attached reports whether the volume is a disk, of which a node takes only so many.
func attached(volume *corev1.PersistentVolume) bool {
	s := &volume.Spec
	return s.CSI != nil || s.AWSElasticBlockStore != nil || s.GCEPersistentDisk != nil || s.AzureDisk != nil || s.Cinder != nil
}

func exclusive(volume *corev1.PersistentVolume) bool {
	modes := volume.Spec.AccessModes
	return volume.Spec.Local == nil && !slices.Contains(modes, corev1.ReadWriteMany) && !slices.Contains(modes, corev1.ReadOnlyMany)
}
