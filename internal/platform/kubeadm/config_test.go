package kubeadm

import (
	"testing"

	"nodelift/internal/facts"
	"nodelift/internal/host"
	"nodelift/internal/yamlmap"
)

func TestOnlyAHostsOwnSettingsCountAsDifferences(t *testing.T) {
	parse := func(text string) yamlmap.Map {
		config, err := yamlmap.Parse("kind: KubeletConfiguration\n"+text, configKind)
		if err != nil {
			t.Fatal(err)
		}
		return config
	}
	shared := parse("cgroupDriver: systemd\nmaxPods: 110\nlogging: {verbosity: 0, options: {text: {infoBufferSize: \"0\"}}}\ncrashLoopBackOff: {}")
	for local, want := range map[string]string{
		"cgroupDriver: systemd\nmaxPods: 110\nsyncFrequency: 0s\nlogging: {flushFrequency: 0}\nresolvConf: /run/resolv.conf": "{}\n",
		"maxPods: 250\nfailSwapOn: false":          "failSwapOn: false\nmaxPods: 250\n",
		"evictionHard: {memory.available: 500Mi}":  "evictionHard:\n  memory.available: 500Mi\n",
		"podPidsLimit: 4000000\nreadOnlyPort: 0\n": "podPidsLimit: 4000000\nreadOnlyPort: 0\n",
	} {
		if got := differences(parse(local), shared).String(); got != want {
			t.Errorf("%q differs by %q, want %q", local, got, want)
		}
	}
}

func TestSwapIsKeptOnlyWhereTheNextStartWouldAcceptIt(t *testing.T) {
	for _, tc := range []struct {
		config, flags string
		keeps         bool
	}{
		{"", "", false},
		{"failSwapOn: false", "", true},
		{"failSwapOn: true", `KUBELET_EXTRA_ARGS="--node-ip 192.0.2.1 --fail-swap-on=false"`, true},
		{"failSwapOn: false", "KUBELET_EXTRA_ARGS=--fail-swap-on=true", false},
		{"failSwapOn: false", "KUBELET_EXTRA_ARGS=--fail-swap-on --v=2", false},
		{"", "# KUBELET_EXTRA_ARGS=--fail-swap-on=false", false},
	} {
		m := &facts.Machine{Answers: host.Answers{configPath: {Text: "kind: KubeletConfiguration\n" + tc.config}, "flags": {Text: tc.flags}}}
		if got := readKubelet(m).KeepsSwap; got != tc.keeps {
			t.Errorf("%q with %q: %t", tc.config, tc.flags, got)
		}
	}
}
