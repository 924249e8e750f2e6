package eviction

import (
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"nodelift/internal/finding"
)

func (r *review) checkIgnoredItems() {
	for _, k := range keys {
		if !r.isPlainString(k) || len(r.values[k].flags) < 2 {
			continue
		}
		all, _ := r.values[k].entries(k, false)
		last, _ := r.values[k].entries(k, true)
		for _, name := range all.names() {
			if _, counts := last[name]; !counts {
				r.record(finding.Warning, "this kubelet reads only the last item of an eviction list",
					fmt.Sprintf("%s: %s%s%s is ignored", r.name(k), name, k.separator(), all[name]), k)
				r.tables[k][name] = all[name]
			}
		}
	}
}

func (r *review) checkMilliBytes() {
	for _, k := range []key{hard, soft, minimumReclaim, kubeReserved, systemReserved} {
		for _, name := range r.tables[k].names() {
			written := r.tables[k][name]
			a, _ := parseAmount(written)
			// Tools write 1.2Gi as 1288490188800m, and mean it.
			if meant := respell(name, written); strings.HasSuffix(written, "m") && meant != written && a.number > 0 && a.number < mebibyte {
				r.record(finding.Warning, "a size is in m, thousandths of a byte, where Mi was meant",
					fmt.Sprintf("%s: %s for %s is %s", r.name(k), written, name, show(name, a.number)), k)
				r.tables[k][name] = meant
			}
		}
	}
}

// checkOrder swaps an inverted pair, so that eviction starts where it did. Where that would not help, or would
// put the hard threshold below the default, it lifts the soft one.
func (r *review) checkOrder() {
	for _, signal := range r.tables[soft].names() {
		softText, hardText := r.tables[soft][signal], r.tables[hard][signal]
		softLevel, softActive := r.node.level(signal, softText)
		hardLevel, hardActive := r.node.level(signal, hardText)
		if !softActive || !hardActive || softLevel.percent != hardLevel.percent || !(softLevel.number <= hardLevel.number) {
			continue
		}
		r.record(finding.Warning, "a soft eviction threshold is not above the hard one, so it never acts",
			fmt.Sprintf("%s: soft %s, hard %s. Pods are killed without grace before the soft threshold is reached.",
				signal, r.node.describe(signal, softText), r.node.describe(signal, hardText)), hard, soft)
		floor, _ := r.node.level(signal, r.node.defaults()[signal])
		if softLevel.number < hardLevel.number && (floor.percent != softLevel.percent || softLevel.number >= floor.number) {
			r.tables[soft][signal], r.tables[hard][signal] = hardText, softText
		} else if lifted, fits := r.node.halfAgain(signal, hardText); fits {
			r.tables[soft][signal] = lifted
		} else {
			delete(r.tables[soft], signal)
		}
	}
}

// halfAgain returns one and a half times a threshold, if the node can ever have that much free.
func (n Node) halfAgain(signal, threshold string) (lifted string, fits bool) {
	const factor, largest = 1.5, 1 << 62
	a, _ := parseAmount(threshold)
	if a.percent {
		return fmt.Sprintf("%.4g%%", a.number*factor*100), a.number > 0 && a.number*factor < 1
	}
	capacity, known := n.capacity(signal)
	if !known {
		capacity = largest
	}
	return resource.NewQuantity(int64(a.number*factor), resource.BinarySI).String(), a.number >= 2 && a.number*factor < capacity
}

// checkDefaults passes a signal set to 0%, which is how to switch one off on purpose.
func (r *review) checkDefaults() {
	inForce, _ := r.values[hard].entries(hard, r.isPlainString(hard))
	var off []string
	for _, threshold := range r.addDefaults() {
		// One that was taken out for being refused has its finding already.
		if signal, _, _ := strings.Cut(threshold, "<"); inForce[signal] == "" {
			off = append(off, threshold)
		}
	}
	if len(off) > 0 {
		r.record(finding.Warning, "a partial list of hard thresholds switches the other defaults off",
			fmt.Sprintf("%s replaces all defaults, and leaves out %s", r.name(hard), strings.Join(off, ", ")), hard)
	}
}

func (r *review) checkTransition() {
	usual, _ := time.ParseDuration(defaultTransition)
	if period, err := time.ParseDuration(r.text(transition)); err == nil && period < usual {
		r.record(finding.Warning, "a short pressure transition period hides pressure",
			fmt.Sprintf("%s is %s, not the default %s. The condition clears before anyone sees it, and new pods arrive again.",
				r.name(transition), r.text(transition), defaultTransition), transition)
		r.setText(transition, defaultTransition)
	}
}
