package preflight

import (
	"fmt"
	"strings"

	"nodelift/internal/facts"
	"nodelift/internal/finding"
	"nodelift/internal/words"
)

// inodesNeeded allows for the files of a few packages and images.
const inodesNeeded = 20_000

func checkDisk(in *Input, h *facts.Host) []finding.Finding {
	var findings []finding.Finding
	var evidence []string
	for _, disk := range h.Machine.Disks {
		need := in.Rules.DiskNeed(h, disk.Path)
		state := fmt.Sprintf("%s has %s free, and an upgrade needs %s", disk.Path, words.Bytes(disk.Free), words.Bytes(need))
		switch {
		case disk.Free < 0:
			findings = append(findings, CouldNotLook("df does not say how much is free under "+disk.Path))
		case disk.Free < need:
			findings = append(findings, UnlessDisabled(h, "disk_availability", BlockerIf(in.installs(h), "too little space is free under %s", disk.Path).
				WithEvidence(state).WithRemedy("Free some space, or grow the file system.")))
		}
		switch {
		case disk.Inodes < 0 && disk.Free >= 0:
			findings = append(findings, CouldNotLook("df does not say how many inodes are free under "+disk.Path))
		case disk.Inodes > 0 && disk.FreeInodes < inodesNeeded:
			findings = append(findings, BlockerIf(in.installs(h), "too few inodes are free under %s", disk.Path).
				WithEvidence(fmt.Sprintf("%d of %d are free, and an upgrade needs %d", disk.FreeInodes, disk.Inodes, inodesNeeded)).
				WithRemedy("Find the many small files: du --inodes -x "+disk.Path+" | sort -n | tail"))
		}
		evidence = append(evidence, state)
	}
	return orElse(findings, OK("enough space and inodes are free").WithEvidence(strings.Join(evidence, "\n")))
}
