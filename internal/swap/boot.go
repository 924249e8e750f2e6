package swap

import (
	"regexp"
	"slices"
	"strings"

	"nodelift/internal/host"
	"nodelift/internal/words"
)

// CommentOut puts a # before each fstab entry of type swap. Every other byte stays.
func CommentOut(fstab string) string {
	var edited strings.Builder
	if rest, found := strings.CutPrefix(fstab, "\uFEFF"); found {
		edited.WriteString("\uFEFF")
		fstab = rest
	}
	for line := range strings.Lines(fstab) {
		if fields := strings.Fields(line); len(fields) >= 3 && fields[2] == "swap" && !strings.HasPrefix(fields[0], "#") {
			edited.WriteByte('#')
		}
		edited.WriteString(line)
	}
	return edited.String()
}

var azureSwap = regexp.MustCompile(`(?mi)^([ \t]*ResourceDisk\.EnableSwap[ \t]*=[ \t]*)y\w*`)

func disableAzureSwap(conf string) string { return azureSwap.ReplaceAllString(conf, "${1}n") }

var (
	runsSwapon = regexp.MustCompile(`(?m)^[^#\n]*\bswapon\b`)
	// onlySwapon is a line that does nothing else.
	onlySwapon = regexp.MustCompile(`(?m)^([ \t]*)((?:/usr)?(?:/sbin/)?swapon\b[^;&|\\\n]*)$`)
)

// disableSwapon leaves a command that does nothing, as a bare comment could empty an if block.
func disableSwapon(script string) string { return onlySwapon.ReplaceAllString(script, "${1}: #${2}") }

// bootFile is a file that can switch swap on at boot, with the edit that stops it.
type bootFile struct {
	path, content string
	edit          func(string) string
}

func (s State) bootFiles() []bootFile {
	all := []bootFile{{Fstab, s.fstab, CommentOut}, {AzureAgent, s.azure, disableAzureSwap}, {RCLocal, s.rcLocal, disableSwapon}}
	return slices.DeleteFunc(all, func(f bootFile) bool { return f.edit(f.content) == f.content })
}

// Edits returns the changes to files that keep swap off at boot.
func (s State) Edits() []host.Edit {
	var edits []host.Edit
	for _, file := range s.bootFiles() {
		edits = append(edits, host.Edit{Path: file.path, Change: func(old string) (string, error) { return file.edit(old), nil }})
	}
	return edits
}

// Diff shows Edits.
func (s State) Diff() string {
	var diff strings.Builder
	for _, file := range s.bootFiles() {
		diff.WriteString(words.Diff(file.path, file.content, file.edit(file.content)))
	}
	return diff.String()
}

// UnitCommands returns the systemctl commands that keep swap from returning at boot.
func (s State) UnitCommands() []string {
	var commands []string
	for _, name := range s.enabled {
		commands = append(commands, "systemctl disable "+host.Quote(name))
	}
	for _, u := range s.units {
		// Without its fstab line, a swap partition on a GPT disk would be found and switched on by its type.
		// A unit whose file is in /etc cannot be masked, as the mask would need that file's name.
		if !strings.HasPrefix(u.fragment, "/etc/") && (u.source != Fstab || strings.HasPrefix(u.what, "/dev/")) {
			commands = append(commands, "systemctl mask "+host.Quote(u.id))
		}
	}
	return commands
}

// Off reports whether swap is off, and nothing that nodelift can change would switch it on at boot.
func (s State) Off() bool { return len(s.Active)+len(s.bootFiles())+len(s.enabled) == 0 }

// Unexplained reports whether swap is on although nothing that nodelift knows of switches it on at boot.
func (s State) Unexplained() bool {
	return len(s.Active) > 0 && len(s.bootFiles())+len(s.units)+len(s.enabled)+len(s.Scripts) == 0
}
