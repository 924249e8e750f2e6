package swap

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"nodelift/internal/host"
)

func TestCommentOutGoesByTheThirdField(t *testing.T) {
	for fstab, want := range map[string]string{
		"/var/swapfile swap swap defaults 0 0\n":                   "#/var/swapfile swap swap defaults 0 0\n",
		"/swap.img\tnone\tswap\tsw\t0\t0\r\n/dev/vg/s swap swap":   "#/swap.img\tnone\tswap\tsw\t0\t0\r\n#/dev/vg/s swap swap",
		"  UUID=1 none swap sw 0 0\n":                              "#  UUID=1 none swap sw 0 0\n",
		"\uFEFF/dev/sda2 none swap sw\n":                           "\uFEFF#/dev/sda2 none swap sw\n",
		"#/dev/sdb2 none swap sw 0 0\n # old none swap\n":          "#/dev/sdb2 none swap sw 0 0\n # old none swap\n",
		"/dev/sdc1 /srv/swapdata xfs defaults 0 2\nswap /swap xfs": "/dev/sdc1 /srv/swapdata xfs defaults 0 2\nswap /swap xfs",
	} {
		if got := CommentOut(fstab); got != want {
			t.Errorf("CommentOut(%q) = %q, want %q", fstab, got, want)
		}
	}
}

func TestCommentOutOnlyAddsMarksAndOnlyOnce(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"swap", "none", "/dev/a", "#", " ", "\t", "\n", "\r\n", "\xff", "é"})
	for seed := range 2000 {
		fstab := strings.Join(rapid.SliceOfN(pieces, 10, 40).Example(seed), "")
		edited := CommentOut(fstab)
		if strings.ReplaceAll(edited, "#", "") != strings.ReplaceAll(fstab, "#", "") || CommentOut(edited) != edited {
			t.Fatalf("%q became %q", fstab, edited)
		}
	}
}

func TestWhatWouldSwitchSwapOnAtBootIsFound(t *testing.T) {
	unit := func(id, what, fragment, source string) string {
		return "What=" + what + "\nId=" + id + "\nFragmentPath=" + fragment + "\nSourcePath=" + source + "\n\n"
	}
	state := Parse(host.Answers{
		"swaps":        {Text: "Filename\tType\tSize\tUsed\tPriority\n/dev/zram0 partition 1024 512 100\n/var/swapfile file 2048 512 -2\n"},
		"meminfo":      {Text: "MemFree: 1 kB\nMemAvailable:    1000 kB\n"},
		"waagent":      {Text: "# ResourceDisk.EnableSwap=y\nResourceDisk.EnableSwap=y\r\n"},
		"swap-enabled": {Text: "own.swap\n"},
		"swap-units": {Text: unit("dev-zram0.swap", "/dev/zram0", "/run/systemd/generator/dev-zram0.swap", "") +
			unit("var-swapfile.swap", "/var/swapfile", "/run/systemd/generator/var-swapfile.swap", "/etc/fstab") +
			unit("dev-sda3.swap", "/dev/sda3", "/run/systemd/generator/dev-sda3.swap", "/etc/fstab") +
			unit("own.swap", "/own", "/etc/systemd/system/own.swap", "") +
			unit(`dev-disk-by\x2duuid-1.swap`, "/dev/sda3", "", "")},
	})
	if want := []string{"systemctl disable own.swap", "systemctl mask dev-zram0.swap", "systemctl mask dev-sda3.swap"}; !slices.Equal(state.UnitCommands(), want) {
		t.Errorf("commands %q, want %q", state.UnitCommands(), want)
	}
	if edits := state.Edits(); len(edits) != 1 || edits[0].Path != AzureAgent || !strings.Contains(state.Diff(), "\n+ResourceDisk.EnableSwap=n\r\n") {
		t.Errorf("diff %q", state.Diff())
	}
	if state.Off() || state.Fits() || state.Used() != 1<<20 || state.Unexplained() {
		t.Errorf("%+v", state)
	}
}

func TestOnlyAPlainSwaponInRCLocalIsEdited(t *testing.T) {
	for script, want := range map[string]string{
		"if [ -f /s ]; then\n\t/sbin/swapon /s\nfi\n# swapon -a\n": "if [ -f /s ]; then\n\t: #/sbin/swapon /s\nfi\n# swapon -a\n",
		"mkswap /s && swapon /s\n":                                 "mkswap /s && swapon /s\n",
		"swapon /s; mount /data\n":                                 "swapon /s; mount /data\n",
	} {
		state := Parse(host.Answers{"rc.local": {Text: script}})
		if got := disableSwapon(script); got != want || (len(state.Scripts) == 1) != (got == script) {
			t.Errorf("%q became %q, and is left to the operator: %v", script, got, state.Scripts)
		}
	}
}

func TestSwapInFstabAloneIsNotOff(t *testing.T) {
	header := host.Answer{Text: "Filename Type Size Used Priority\n"}
	if !Parse(host.Answers{"swaps": header}).Off() || Parse(host.Answers{"swaps": header, "fstab": {Text: "/s none swap sw\n"}}).Off() {
		t.Error("only a host with neither active swap nor an fstab entry is off")
	}
}
