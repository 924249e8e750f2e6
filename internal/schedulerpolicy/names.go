package schedulerpolicy

import "nodelift/internal/version"

// lifetime is the Kubernetes minors, from 1.6 to 1.11, that know a name. Zero leaves that end open.
type lifetime struct {
	first, last int
	// successor takes the name's place after its last minor.
	successor string
}

func (l lifetime) covers(kubernetes version.Version) bool {
	minor := kubernetes.MinorNumber()
	return minor >= l.first && (l.last == 0 || minor <= l.last)
}

// The policy's two lists.
const (
	predicates = "predicates"
	priorities = "priorities"
)

var lifetimes = map[string]map[string]lifetime{
	predicates: {
		"PodFitsPorts": {}, "PodFitsHostPorts": {}, "PodFitsResources": {}, "HostName": {}, "MatchNodeSelector": {},
		"NoVolumeZoneConflict": {}, "MaxEBSVolumeCount": {}, "MaxGCEPDVolumeCount": {}, "MaxAzureDiskVolumeCount": {},
		"MatchInterPodAffinity": {}, "NoDiskConflict": {}, "GeneralPredicates": {}, "PodToleratesNodeTaints": {},
		"CheckNodeMemoryPressure": {}, "CheckNodeDiskPressure": {},

		"NoVolumeNodeConflict": {first: 7, last: 8, successor: "CheckVolumeBinding"},
		"CheckNodeCondition":   {first: 8},
		"CheckVolumeBinding":   {first: 9},
		"CheckNodePIDPressure": {first: 11},
	},
	priorities: {
		"ServiceSpreadingPriority": {}, "EqualPriority": {}, "ImageLocalityPriority": {}, "MostRequestedPriority": {},
		"SelectorSpreadPriority": {}, "InterPodAffinityPriority": {}, "LeastRequestedPriority": {}, "BalancedResourceAllocation": {},
		"NodePreferAvoidPodsPriority": {}, "NodeAffinityPriority": {}, "TaintTolerationPriority": {},

		"ResourceLimitsPriority":           {first: 9},
		"RequestedToCapacityRatioPriority": {first: 11},
	},
}
