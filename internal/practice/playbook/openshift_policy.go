package playbook

import (
	"encoding/json"
	"fmt"
	"reflect"

	"nodelift/internal/practice/ansible"
	"nodelift/internal/practice/openshift"
)

const factFile = "/etc/ansible/facts.d/openshift.fact"

// CacheVersion leaves on a host the fact that an earlier playbook run would have.
func CacheVersion(n *openshift.Node, release openshift.Release) error {
	return n.Files.Put(factFile, fmt.Sprintf(`{"common": {"short_version": %q}}`+"\n", release.Minor()), 0o644)
}

// migratePolicy replaces an earlier release's stock predicates, and leaves any others alone.
// It takes the new ones from the version cached on the host, if there is one.
func migratePolicy(n *openshift.Node, release openshift.Release, variables ansible.Variables) error {
	var facts struct {
		Common struct {
			ShortVersion string `json:"short_version"`
		}
	}
	_ = json.Unmarshal([]byte(n.Files.Text(factFile)), &facts) // a host may have none
	if cached, known := openshift.FindRelease(facts.Common.ShortVersion); known {
		release = cached
	}
	if !n.Files.Exists(openshift.PolicyFile) || variables["openshift_master_scheduler_predicates"] != "" {
		return nil
	}
	var policy openshift.Policy
	if err := json.Unmarshal([]byte(n.Files.Text(openshift.PolicyFile)), &policy); err != nil {
		return err
	}
	for number := 6; number < release.Number; number++ {
		if reflect.DeepEqual(policy.Predicates, openshift.Release{Number: number}.StockPolicy().Predicates) {
			if stock := release.StockPolicy().Predicates; !reflect.DeepEqual(policy.Predicates, stock) {
				policy.Predicates = stock
				return n.Files.WriteFile(openshift.PolicyFile, policy.String(), 0o644)
			}
		}
	}
	return nil
}
