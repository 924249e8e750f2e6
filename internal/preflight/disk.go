package preflight

import (
	"fmt"
	"strings"

	"nodelift/internal/facts"
	"nodelift/internal/finding"
	"nodelift/internal/words"
)

func checkDisk(in *Input, h *facts.Host) []finding.Finding {
	var findings []finding.Finding
	var evidence []string
	for _, disk := range h.Machine.Disks {
		need := in.Rules.DiskNeed(h, disk.Path)
		state := fmt.Sprintf("%s has %s free, and an upgrade needs %s", disk.Path, words.Bytes(disk.Free), words.Bytes(need))
		switch {
		case disk.Free < 0:
			findings = append(findings, Warning("df does not say how much is free under %s", disk.Path))
		case disk.Free < need:
			findings = append(findings, BlockerIf(in.installs(h), "too little space is free under %s", disk.Path).
				WithEvidence(state).WithRemedy("Free some space, or grow the file system."))
		}
		evidence = append(evidence, state)
	}
	if len(findings) == 0 {
		return One(OK("enough space is free").WithEvidence(strings.Join(evidence, "\n")))
	}
	return findings
}
