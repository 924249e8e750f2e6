package openshift

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// PolicyFile is where the installer puts the scheduler's policy.
const PolicyFile = masterDir + "scheduler.json"

// Policy is a scheduler policy, as far as the installer knows it.
type Policy struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Predicates []Rule `json:"predicates"`
	Priorities []Rule `json:"priorities"`
}

// Rule is a predicate or a priority. One with an argument may have any name.
type Rule struct {
	Argument map[string]any `json:"argument,omitempty"`
	Name     string         `json:"name"`
	Weight   int            `json:"weight,omitempty"`
}

func (p Policy) String() string {
	text, _ := json.MarshalIndent(p, "", "    ") // it holds only what JSON can
	return string(text) + "\n"
}

// StockPolicy is the installer's default for the release.
func (r Release) StockPolicy() Policy {
	policy := Policy{APIVersion: "v1", Kind: "Policy"}
	azure, volumes := "MaxAzureDiskVolumeCount", "CheckVolumeBinding"
	if r.Number == 6 {
		azure, volumes = "", ""
	} else if r.Number < 9 {
		volumes = "NoVolumeNodeConflict"
	}
	for name := range strings.FieldsSeq("NoVolumeZoneConflict MaxEBSVolumeCount MaxGCEPDVolumeCount " + azure + ` MatchInterPodAffinity
		NoDiskConflict GeneralPredicates PodToleratesNodeTaints CheckNodeMemoryPressure CheckNodeDiskPressure ` + volumes) {
		policy.Predicates = append(policy.Predicates, Rule{Name: name})
	}
	policy.Predicates = append(policy.Predicates, Rule{Name: "Region", Argument: map[string]any{"serviceAffinity": map[string]any{"labels": []any{"region"}}}})
	policy.Priorities = []Rule{
		{Name: "SelectorSpreadPriority", Weight: 1}, {Name: "InterPodAffinityPriority", Weight: 1},
		{Name: "LeastRequestedPriority", Weight: 1}, {Name: "BalancedResourceAllocation", Weight: 1},
		{Name: "NodePreferAvoidPodsPriority", Weight: 10000}, {Name: "NodeAffinityPriority", Weight: 1},
		{Name: "TaintTolerationPriority", Weight: 1},
		{Name: "Zone", Weight: 2, Argument: map[string]any{"serviceAntiAffinity": map[string]any{"label": "zone"}}},
	}
	return policy
}

// CustomPolicy is the stock policy as an operator might have changed it, with a key that the installer does not know.
func (r Release) CustomPolicy() string {
	policy := r.StockPolicy()
	policy.Predicates = append(policy.Predicates, Rule{
		Name: "NotRetiring", Argument: map[string]any{"labelsPresence": map[string]any{"labels": []any{"retiring"}, "presence": false}},
	})
	policy.Priorities[0].Weight = 5
	policy.Priorities = append(policy.Priorities, Rule{Name: "ImageLocalityPriority", Weight: 3})
	return strings.Replace(policy.String(), `    "kind"`, "    \"hardPodAffinitySymmetricWeight\": 10,\n    \"kind\"", 1)
}

// registered returns the names that the release's scheduler has.
func (r Release) registered() (predicates, priorities []string) {
	predicates = strings.Fields(`PodFitsPorts PodFitsHostPorts PodFitsResources HostName MatchNodeSelector NoVolumeZoneConflict
		MaxEBSVolumeCount MaxGCEPDVolumeCount MaxAzureDiskVolumeCount MatchInterPodAffinity NoDiskConflict GeneralPredicates
		PodToleratesNodeTaints CheckNodeMemoryPressure CheckNodeDiskPressure`)
	priorities = strings.Fields(`ServiceSpreadingPriority EqualPriority ImageLocalityPriority MostRequestedPriority SelectorSpreadPriority
		InterPodAffinityPriority LeastRequestedPriority BalancedResourceAllocation NodePreferAvoidPodsPriority NodeAffinityPriority
		TaintTolerationPriority`)
	predicates = append(predicates, map[int][]string{
		7:  {"NoVolumeNodeConflict"},
		8:  {"NoVolumeNodeConflict", "CheckNodeCondition"},
		9:  {"CheckVolumeBinding", "CheckNodeCondition"},
		10: {"CheckVolumeBinding", "CheckNodeCondition"},
		11: {"CheckVolumeBinding", "CheckNodeCondition", "CheckNodePIDPressure"},
	}[r.Number]...)
	if r.Number >= 11 {
		priorities = append(priorities, "RequestedToCapacityRatioPriority")
	}
	return predicates, priorities
}

// loadPolicy fails in the words of the release's scheduler.
//
//nolint:staticcheck // those words start with capitals
func (r Release) loadPolicy(text []byte) error {
	var policy Policy
	if err := json.Unmarshal(text, &policy); err != nil {
		return fmt.Errorf("Invalid configuration: %w", err)
	}
	predicates, priorities := r.registered()
	for _, rule := range policy.Predicates {
		if rule.Argument == nil && !slices.Contains(predicates, rule.Name) {
			return fmt.Errorf("Invalid configuration: Predicate type not found for %s", rule.Name)
		}
	}
	for _, rule := range policy.Priorities {
		if rule.Weight <= 0 {
			return fmt.Errorf("Priority %s should have a positive weight applied to it", rule.Name)
		}
		if rule.Argument == nil && !slices.Contains(priorities, rule.Name) {
			return fmt.Errorf("Invalid configuration: Priority type not found for %s", rule.Name)
		}
	}
	return nil
}
