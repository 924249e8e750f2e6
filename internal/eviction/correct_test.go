package eviction

import (
	"flag"
	"maps"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"
	"pgregory.net/rapid"

	"nodelift/internal/finding"
	"nodelift/internal/yamlmap"
)

func TestCorrectKeepsWhatWasMeant(t *testing.T) {
	const rest = "nodefs.available<10%,nodefs.inodesFree<5%"
	for written, want := range map[string]string{
		"eviction-hard: [memory.available>500MB]":                       `eviction-hard: ["memory.available<500Mi,` + rest + `"]`,
		"eviction-hard: [Memory.Available<=500m]":                       `eviction-hard: ["memory.available<500Mi,` + rest + `"]`,
		"eviction-hard: [memory.available<500Mi, nodefs.available<10%]": `eviction-hard: ["memory.available<500Mi,` + rest + `"]`,
		"eviction-hard: [memory.available<20Gi]":                        `eviction-hard: ["memory.available<100Mi,` + rest + `"]`,
		"eviction-soft: [memory.available<1Gi]":                         `eviction-soft-grace-period: ["memory.available=1m30s"]`,
		"eviction-soft-grace-period: [memory.available=30]":             `eviction-soft-grace-period: ["memory.available=30s"]`,
		"eviction-max-pod-grace-period: [180]":                          `eviction-max-pod-grace-period: ["180"]`,
		"eviction-max-pod-grace-period: [2m]":                           `eviction-max-pod-grace-period: ["120"]`,
		"kube-reserved: [gpu=1]":                                        "remove kube-reserved",
		"kube-reserved: [memory=16Gi], system-reserved: [memory=2Gi]":   `kube-reserved: ["memory=1024Mi"]`,
		`cgroups-per-qos: ["false"]`:                                    `enforce-node-allocatable: [""]`,

		"eviction-soft: [memory.available<50Mi], eviction-soft-grace-period: [memory.available=1m]": `eviction-hard: ["memory.available<100Mi,` + rest + `"]
eviction-soft: ["memory.available<150Mi"]`,
	} {
		before := arguments(written)
		corrected, changed := Correct(before, nodeAt(8))
		if got := corrected.remedy(before); got != want || !changed {
			t.Errorf("%s\n got %s\nwant %s", written, got, want)
		}
	}
}

func TestWriteArgumentsLeavesTheRestAsWritten(t *testing.T) {
	const others = "kind: NodeConfig\nkubeletArguments:\n  max-pods: ['250']\n  system-reserved: [memory=1Gi, cpu=1]\n"
	config := document(others + "  kube-reserved: [gpu=1]\n  eviction-pressure-transition-period: [60s]")
	before := FromArguments(config)
	corrected, _ := Correct(before, nodeAt(10))
	corrected.WriteArguments(config)

	same(t, document(others+"  eviction-pressure-transition-period: [5m]"), config)
	same(t, `{"key": "kubeletArguments.eviction-pressure-transition-period", "value": ["5m"]},
{"key": "kubeletArguments.kube-reserved", "value": []}`, corrected.GroupEdits(before))
	same(t, "", corrected.GroupEdits(FromArguments(config)))
}

func TestGroupEditsCarryAHostsOwnSettings(t *testing.T) {
	same(t, `{"key": "kubeletArguments.eviction-hard", "value": ["memory.available<1Gi"]}`,
		arguments("eviction-hard: [memory.available<1Gi]").GroupEdits(arguments("kube-reserved: []")))
}

func TestAFlagWinsOverTheFileAndIsNotCopiedIntoIt(t *testing.T) {
	const others = "maxPods: 77\nevictionPressureTransitionPeriod: 0s\nkubeReserved: {gpu: '1'}\n"
	config := document(others + "evictionMaxPodGracePeriod: '30'")
	before := FromKubeletConfiguration(config, map[string]string{"kube-reserved": "memory=100m", "system-reserved": "cpu=1"})
	same(t, []string{"blocker: the kubelet would refuse evictionMaxPodGracePeriod", milli}, verdicts(Judge(before, nodeAt(32))))

	corrected, _ := Correct(before, nodeAt(32))
	corrected.WriteKubeletConfiguration(config)
	same(t, document(others+"evictionMaxPodGracePeriod: 30"), config)
	same(t, []string{"--kube-reserved=memory=100Mi"}, corrected.FlagEdits(before))
}

var (
	someSignals   = append(slices.Sorted(maps.Keys(signals)), memoryAvailable, memoryAvailable, memoryAvailable, nodefsAvailable, "Memory.available", "bogus", "")
	someResources = append(slices.Sorted(maps.Keys(resources)), "memory", "cpu", "gpu")
	someAmounts   = []string{
		"100Mi", "1Gi", "1Gi", "7Gi", "15Gi", "1Ei", "1", "3", "100m", "9000m", "0", "-1", "2GB", " 1Gi", "=1Gi", "1e400", "x", "",
		"0%", "0.0%", "5%", "10%", "70%", "100%", "150%", "-1%", "NaN%", "Inf%",
	}
	somePeriods = []string{"0s", "60s", "10m", "-1s", "30", "x", "", "99999999h", "2000000h"}
)

// drawSetting returns a setting as a file's value and as a flag's occurrences.
func drawSetting(t *rapid.T, k key) (field any, flags []string) {
	pick := func(from ...string) string { return rapid.SampledFrom(from).Draw(t, k.flag) }
	names, values := someSignals, someAmounts
	switch k {
	case transition, maxPodGrace:
		flags = []string{pick(somePeriods...)}
	case kubeCgroup, systemCgroup:
		flags = []string{pick("/there", "/missing", "")}
	case reservedCPUs:
		flags = []string{pick("", "", "0", "0-3", "0-9", "x")}
	case enforce:
		flags = rapid.SliceOfN(rapid.SampledFrom(append(slices.Sorted(maps.Keys(enforcements)), "bogus")), 0, 3).Draw(t, k.flag)
		return untyped(flags), flags
	case softGrace:
		values = somePeriods
	case kubeReserved, systemReserved:
		names = someResources
	}
	if !k.isTable() {
		return flags[0], flags
	}
	mapping := map[string]any{}
	for range rapid.IntRange(0, 3).Draw(t, "entries") {
		name, written := pick(names...), pick(values...)
		mapping[name], flags = written, append(flags, name+pick(k.separator(), k.separator(), k.separator(), ">")+written)
	}
	if rapid.Bool().Draw(t, "joined") {
		flags = []string{strings.Join(flags, ",")}
	}
	return mapping, flags
}

func drawConfig(t *rapid.T, openShift bool) yamlmap.Map {
	config := yamlmap.Map{"mergeDefaultEvictionSettings": rapid.Bool().Draw(t, "merge"), "cgroupsPerQOS": rapid.IntRange(0, 5).Draw(t, "qos") < 5}
	for _, k := range keys {
		if rapid.Bool().Draw(t, "unset") {
			continue
		}
		field, flags := drawSetting(t, k)
		argument := any(untyped(flags))
		if rapid.IntRange(0, 9).Draw(t, "mistyped") == 9 {
			field = rapid.SampledFrom([]any{60.0, 1.5, true, "x", []any{1.0}, map[string]any{"cpu": 1.0}}).Draw(t, "wrong")
			argument = field
		}
		if openShift {
			config.Set(argumentsKey+"."+k.flag, argument)
		} else {
			config[k.field] = field
		}
	}
	return config
}

func TestWhatCorrectWritesIsAcceptedAndFinal(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = seed.Set("1")
	}
	for _, openShift := range []bool{true, false} {
		read, write := FromArguments, Settings.WriteArguments
		if !openShift {
			read, write = func(config yamlmap.Map) Settings { return FromKubeletConfiguration(config, nil) }, Settings.WriteKubeletConfiguration
		}
		rapid.Check(t, func(t *rapid.T) {
			node := nodeAt(rapid.IntRange(6, 36).Draw(t, "minor"))
			node.Capacity["memory"] = resource.MustParse(rapid.SampledFrom([]string{"512Mi", "16Gi", "0"}).Draw(t, "memory"))
			node.MissingCgroups = []string{"/missing"}
			config := drawConfig(t, openShift)
			before, original := read(config), config.String()

			corrected, changed := Correct(before, node)
			write(corrected, config)
			if changed == (config.String() == original) {
				t.Fatalf("changed is %t for\n%s\nwritten as\n%s", changed, original, config)
			}
			for _, settings := range []Settings{corrected, read(document(config.String()))} {
				findings := Judge(settings, node)
				_, again := Correct(settings, node)
				if again || len(findings) != 1 || findings[0].Severity != finding.OK && verdicts(findings)[0] != unreserved {
					t.Fatalf("%s\nbecame\n%s\nwith %+v", original, config, findings)
				}
			}
		})
	}
}
