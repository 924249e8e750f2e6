package eviction

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	defaultTransition = "5m"
	usualGracePeriod  = "1m30s"
)

// entries splits a table's flags as the kubelet does, and salvages what it can of the pairs that it would refuse.
func (v value) entries(k key, plainString bool) (entries table, refused []string) {
	entries = table{}
	maps.Copy(entries, v.table)
	flags := v.flags
	if plainString && len(flags) > 0 {
		flags = flags[len(flags)-1:]
	}
	for _, flag := range flags {
		for pair := range strings.SplitSeq(flag, ",") {
			if flag == "" || pair == "" && !plainString {
				continue
			}
			name, written, found := strings.Cut(pair, k.separator())
			if !found {
				refused = append(refused, fmt.Sprintf("%q is not NAME%sVALUE", pair, k.separator()))
				at := strings.IndexAny(pair, "<>=:")
				if at < 0 {
					continue
				}
				name, written = pair[:at], pair[at+1:]
			}
			if !plainString {
				name, written = strings.TrimSpace(name), strings.TrimSpace(written)
			} else if _, twice := entries[name]; twice {
				refused = append(refused, fmt.Sprintf("%q is given twice", name))
			}
			entries[name] = written
		}
	}
	return entries, refused
}

func (r *review) isPlainString(k key) bool {
	return r.node.in(plainStringFlags) && k.isTable() && !slices.Contains(reservations, k)
}

func (r *review) readTable(k key) {
	entries, refused := r.values[k].entries(k, r.isPlainString(k))
	r.tables[k] = entries
	for _, why := range refused {
		r.refuse(k, "%s", why)
	}
}

func (r *review) checkTypes() {
	for _, k := range keys {
		v := r.values[k]
		if v.mistyped == "" {
			continue
		}
		wanted := map[shape]string{
			thresholds: "a mapping to strings", assignments: "a mapping to strings",
			list: "a list of strings", text: "a string", integer: "a number",
		}[k.shape]
		if r.openShift {
			wanted = "a list of strings"
		}
		r.refuse(k, "%s is not %s", v.mistyped, wanted)
		v.mistyped = ""
		r.values[k] = v
	}
}

func (r *review) checkTables() {
	r.checkTable(hard, signals, r.node.thresholdFault)
	r.checkTable(soft, signals, r.node.thresholdFault)
	r.checkTable(softGrace, signals, gracePeriodFault)
	r.checkTable(minimumReclaim, signals, reclaimFault)
	if r.text(reservedCPUs) != "" { // it replaces them before they are parsed
		delete(r.tables[kubeReserved], "cpu")
		delete(r.tables[systemReserved], "cpu")
	}
	for _, k := range reservations {
		r.checkTable(k, resources, reservationFault)
	}
}

// checkTable mends a slip of spelling, and takes out an entry whose meaning cannot be told.
func (r *review) checkTable(k key, names map[string]span, faultOf func(written string) string) {
	entries, known := r.tables[k], r.node.known(names)
	for _, name := range entries.names() {
		written := entries[name]
		if !slices.Contains(known, name) {
			r.refuse(k, "%q is not one of %s", name, strings.Join(known, ", "))
		} else if why := faultOf(written); why != "" {
			r.refuse(k, "%q for %s %s", written, name, why)
		} else {
			continue
		}
		delete(entries, name)
		i := slices.IndexFunc(known, func(candidate string) bool { return strings.EqualFold(candidate, strings.TrimSpace(name)) })
		if i < 0 || entries[known[i]] != "" {
			continue
		}
		for _, meant := range []string{written, respell(known[i], written), written + "s"} {
			if faultOf(meant) == "" {
				entries[known[i]] = meant
				break
			}
		}
	}
}

func (n Node) thresholdFault(written string) string {
	a, ok := parseAmount(written)
	switch {
	case !ok:
		return "is neither a quantity nor a percentage"
	case a.number < 0:
		return "is negative"
	case a.number == 0 && (!a.percent || !n.in(percentSwitchesOff)):
		return "is zero"
	case a.percent && (a.number > 1 && n.in(percentUpTo100) || a.number > 100 && n.in(percentUpTo10000)):
		return "is above 100%"
	}
	return ""
}

func gracePeriodFault(written string) string {
	if period, err := time.ParseDuration(written); err != nil || period < 0 {
		return "is not a duration such as " + usualGracePeriod
	}
	return ""
}

func reclaimFault(written string) string {
	if a, ok := parseAmount(written); !ok || a.number < 0 || a.percent && a.number == 0 {
		return "is neither a quantity from 0 up nor a percentage above 0"
	}
	return ""
}

func reservationFault(written string) string {
	if a, ok := parseAmount(written); !ok || a.number < 0 || a.percent {
		return "is not a quantity from 0 up"
	}
	return ""
}

func (r *review) checkGracePeriods() {
	for _, signal := range r.tables[soft].names() {
		if _, set := r.tables[softGrace][signal]; !set && !r.node.switchedOff(r.tables[soft][signal]) {
			r.refuse(softGrace, "the soft threshold for %s has no grace period", signal)
			r.tables[softGrace][signal] = usualGracePeriod
		}
	}
}

// checkPeriods looks at every occurrence of a flag, since each is parsed although only the last counts.
func (r *review) checkPeriods() {
	for _, written := range r.values[transition].flags {
		if _, err := time.ParseDuration(written); err != nil {
			r.refuse(transition, "%q is not a duration such as %s", written, defaultTransition)
			r.setText(transition, defaultTransition)
		}
	}
	for _, written := range r.values[maxPodGrace].flags {
		if _, err := strconv.ParseInt(written, 0, 32); err != nil {
			r.refuse(maxPodGrace, "%q is not a whole number of seconds", written)
			delete(r.values, maxPodGrace)
			if period, err := time.ParseDuration(written); err == nil {
				r.setText(maxPodGrace, strconv.Itoa(int(period.Seconds())))
			}
		}
	}
}
