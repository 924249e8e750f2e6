// Package diagnosis recognises the known causes of a failed step, from its error and the evidence around it.
package diagnosis

import (
	"regexp"
	"strings"

	"nodelift/internal/event"
)

// cause is a known way to fail. Its texts may refer to the sign's groups, as $1.
type cause struct {
	id         string
	sign       *regexp.Regexp
	what, next string
}

// causes go from the most telling sign to the least.
var causes = []cause{
	{"swap", regexp.MustCompile(`(?i)running with swap on is not supported`),
		"The kubelet refuses to run while swap is on.", "Run swapoff -a, and find what switched swap on."},
	{"scheduler-policy", regexp.MustCompile(`(?:Predicate|Priority) type not found for (\w+)`),
		"The scheduler policy names $1, which this version does not know.", "Take $1 out of the scheduler policy on every master."},
	{"unknown-flag", regexp.MustCompile(`unknown flag: (--[\w-]+)`),
		"The service is given $1, which this version does not have.", "Remove $1 from its environment files, unit drop-ins or kubeletArguments."},
	{"feature-gate", regexp.MustCompile(`unrecognized (?:feature gate|key): (\w+)`),
		"The feature gate $1 does not exist in this version.", "Remove $1 from the feature gates."},
	{"full-disk", regexp.MustCompile(`(?i)no space left on device|enough free space|needs \S+ on the \S+ filesystem|file system is full`),
		"A file system is full.", "Free some space on the host."},
	{"expired-certificate", regexp.MustCompile(`(?i)certificate has expired|certificate.{0,80} is expired`),
		"A certificate has expired, or the host's clock is wrong.", "Check the clock, then renew the certificate."},
	{"budget", regexp.MustCompile(`(?:under|held by) (?:the|more than one) disruption budget \(?([\w./-]*\w)`),
		"The disruption budget $1 does not let a pod go.", "Bring its other pods up, add a replica, or loosen the budget. nodelift never bypasses one."},
	{"finalizer", regexp.MustCompile(`(\S+) is stopping[^(\n]*\(finalizers: ([^)]+)\)`),
		"The pod $1 is held by its finalizers ($2).", "See why their controller does not finish. nodelift never strips a finalizer."},
	{"pending-request", regexp.MustCompile(`certificate request (\S+) is pending`),
		"The node waits for its certificate, and the request $1 is not approved.", "Look at who made it and what it asks for, and approve it if it is the node's own."},
	{"missing-config", regexp.MustCompile(`waiting for the right (\S+): the file does not exist|open (\S+\.(?:yaml|kubeconfig|conf|crt)): no such file`),
		"$1$2 is missing.", "Restore it, or see why what should write it does not."},
}

// Of returns the diagnosis of a failure. Cause is empty when it is none of the known ones.
func Of(failure string, evidence []string) *event.Diagnosis {
	d := &event.Diagnosis{Evidence: evidence}
	// The step's own error comes first: the evidence may hold troubles that are older than it.
	for _, text := range []string{failure, strings.Join(evidence, "\n")} {
		for _, c := range causes {
			if match := c.sign.FindStringSubmatchIndex(text); match != nil && (c.id != "missing-config" || !pending(evidence)) {
				expand := func(template string) string { return string(c.sign.ExpandString(nil, template, text, match)) }
				d.ID, d.Cause, d.Next = c.id, expand(c.what), expand(c.next)
				return d
			}
		}
	}
	return d
}

// pending reports whether a certificate request is waiting, of which a missing file is only the result.
func pending(evidence []string) bool {
	return strings.Contains(strings.Join(evidence, "\n"), " is pending")
}
