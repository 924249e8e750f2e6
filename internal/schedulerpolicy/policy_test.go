package schedulerpolicy

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"nodelift/internal/version"
)

const customised = `{
    "kind": "Policy",
    "predicates": [
        {"name": "NoDiskConflict"},
        {
            "name": "NoVolumeNodeConflict", "order": 3
        },
        {"name": "Rack", "argument": {"serviceAffinity": {"labels": ["rack"]}}}
    ],
    "priorities": [{"name": "Zone", "weight": 7, "argument": {}}, {"name": "EqualPriority", "weight": 1e0}],
    "extenders": [{"urlPrefix": "http://127.0.0.1/<x>"}], "futureKey": 12345678901234567890
}
`

func minors(numbers ...int) (path []version.Version) {
	for _, minor := range numbers {
		path = append(path, version.New(1, minor))
	}
	return path
}

func parse(t *testing.T, text string) *Policy {
	t.Helper()
	policy, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return policy
}

func TestMigrationChangesOneNameAndNoOtherByte(t *testing.T) {
	for _, text := range []string{customised, strings.ReplaceAll(customised, "\n", "\r\n")} {
		transit, removals := parse(t, text).TakeOut(minors(7, 8, 9))
		if problems := transit.Check(minors(7, 8, 9)); len(problems) > 0 || strings.Contains(transit.String(), "Volume") {
			t.Errorf("in transit: %v\n%s", problems, transit)
		}
		want := strings.Replace(text, "NoVolumeNodeConflict", "CheckVolumeBinding", 1)
		afterTransit, later := transit.Settle(version.New(1, 9), removals)
		direct, _ := parse(t, text).Settle(version.New(1, 9), nil)
		if diff := cmp.Diff([]string{want, want}, []string{afterTransit.String(), direct.String()}); diff != "" || len(later) > 0 {
			t.Error(diff, later)
		}
	}
}

func TestCheckNamesTheLineAndTheFirstVersionThatRefuses(t *testing.T) {
	policy := parse(t, strings.Replace(customised, "EqualPriority", "Invented", 1))
	want := []Problem{{Name: "NoVolumeNodeConflict", Line: 5, RefusedBy: version.New(1, 9)}, {Name: "Invented", Line: 10}}
	if got := policy.Check(minors(7, 8, 9)); !slices.Equal(got, want) {
		t.Errorf("%+v, want %+v", got, want)
	}
}

func TestANameThatOnlyTheTargetKnowsWaitsForIt(t *testing.T) {
	const text = `{"predicates": [{"name": "CheckVolumeBinding"}, {"name": "HostName"}]}`
	today, later := parse(t, text).Settle(version.New(1, 7), nil)
	target, _ := today.Settle(version.New(1, 9), later)
	if today.String() != `{"predicates": [{"name": "HostName"}]}` || strings.ReplaceAll(target.String(), " ", "") != strings.ReplaceAll(text, " ", "") {
		t.Errorf("%s\n%s", today, target)
	}
}

func TestBadPoliciesNameTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\"predicates\": [\n{\"name\": \"A\"},\n]}": "line 4",
		"{\n\"predicates\": {}}":                       "line 2: predicates is not a list",
		"{\"priorities\": [\n\n7]}":                    "line 3: this entry of priorities has no name",
		"[]":                                           "not a JSON object",
		"null":                                         "not a JSON object",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}

func TestAnyPolicyIsValidOnEveryVersionOfThePathAndKeepsItsOrder(t *testing.T) {
	pool := []string{"HostName", "NoDiskConflict", "NoVolumeNodeConflict", "CheckVolumeBinding", "CheckNodeCondition", "GeneralPredicates"}
	for seed := range 500 {
		names := rapid.Permutation(pool).Example(seed)[:seed%(len(pool)+1)]
		var entries, want []string
		for _, name := range names {
			entries = append(entries, `{"name": "`+name+`"}`)
			want = append(want, strings.Replace(name, "NoVolumeNodeConflict", "CheckVolumeBinding", 1))
		}
		transit, removals := parse(t, `{"predicates": [ `+strings.Join(entries, ", ")+` ]}`).TakeOut(minors(7, 8, 9))
		final, _ := transit.Settle(version.New(1, 9), removals)
		var got []string
		for _, e := range final.lists[predicates].entries {
			got = append(got, e.Name)
		}
		if first := slices.Index(want, "CheckVolumeBinding"); first >= 0 {
			want = append(want[:first+1], slices.DeleteFunc(slices.Clone(want[first+1:]), func(name string) bool { return name == "CheckVolumeBinding" })...)
		}
		if len(transit.Check(minors(7, 8, 9))) > 0 || !slices.Equal(got, want) {
			t.Fatalf("%v became %s, then %v", names, transit, got)
		}
	}
}
