package forecast

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// attachLimits is the one gap that nearly every cluster with a cloud's disks has, and that seldom bites.
const attachLimits = "limits on attached volumes"

// gaps names the constraints on the pod's replacement that the forecast does not model.
func (f *Forecaster) gaps(p *pod) (gaps []string) {
	note := func(applies bool, constraint string) {
		if applies && !slices.Contains(gaps, constraint) {
			gaps = append(gaps, constraint)
		}
	}
	vague := func(r *rule) bool { return r.vague }
	note(ownScheduler(p), "a scheduler of its own")
	note(slices.ContainsFunc(p.Spec.TopologySpreadConstraints, func(c corev1.TopologySpreadConstraint) bool {
		return c.WhenUnsatisfiable == corev1.DoNotSchedule
	}), "topology spread")
	note(len(p.Spec.ResourceClaims) > 0, "device claims")
	note(slices.ContainsFunc(p.seeks, vague) || slices.ContainsFunc(p.shuns, vague) || slices.ContainsFunc(p.matches, vague), "affinity by namespace labels")
	note(p.unadvertised, "a resource that its node does not advertise")
	for i := range p.Spec.Volumes {
		v := &p.Spec.Volumes[i]
		note(v.Ephemeral != nil, "a volume that has yet to be provisioned")
		note(v.AWSElasticBlockStore != nil || v.GCEPersistentDisk != nil || v.AzureDisk != nil || v.Cinder != nil || v.ISCSI != nil || v.RBD != nil, "a disk named in the pod itself")
	}
	for claim := range claims(p.Pod) {
		volume := f.storage[claim]
		note(volume == nil, "a claim with no known volume")
		note(volume != nil && attached(volume), attachLimits)
		note(volume != nil && exclusive(volume) && f.pods.claimants[claim] > 1, "a ReadWriteOnce volume shared with another pod")
	}
	return gaps
}

func ownScheduler(p *pod) bool {
	return p.Spec.SchedulerName != "" && p.Spec.SchedulerName != corev1.DefaultSchedulerName
}
