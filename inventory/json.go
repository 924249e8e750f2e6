package inventory

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"nodelift/inventory/internal/yaml11"
)

const indentStep = "    "

// WriteJSON writes the inventory in the shape of `ansible-inventory --list`,
// Jinja unrendered, cut down to hosts unless that is nil. With showSecrets,
// inline vaults appear as their ciphertext; without, every secret is masked.
func (inv *Inventory) WriteJSON(w io.Writer, hosts []*Host, showSecrets bool) error {
	if hosts == nil {
		hosts = inv.hosts
	}
	show := func(v *variable) any { return v.data }
	if !showSecrets {
		show = newMasker(inv.Secrets()).variable
	}
	out := bufio.NewWriterSize(w, 64<<10) // keeps the first write error for Flush
	fmt.Fprint(out, "{\n    \"_meta\": {\n        \"hostvars\": {")
	writeHostVars(out, hosts, show)
	fmt.Fprint(out, "\n        }\n    }")
	selected := hostSet(hosts)
	for _, name := range slices.Sorted(maps.Keys(inv.groupByName)) {
		if listing := inv.groupByName[name].listing(selected); len(listing) > 0 {
			_, _ = out.Write(appendMember([]byte(","), name, listing, "\n"+indentStep))
		}
	}
	fmt.Fprint(out, "\n}\n")
	return out.Flush()
}

// writeHostVars streams the bulk of the output, encoding each group variable only once.
func writeHostVars(out *bufio.Writer, hosts []*Host, show func(*variable) any) {
	const hostLine = "\n" + indentStep + indentStep + indentStep
	encoded := map[*variable][]byte{}
	separator := ""
	for _, h := range slices.SortedFunc(slices.Values(hosts), func(a, b *Host) int { return cmp.Compare(a.Name, b.Name) }) {
		names := h.VarNames()
		if len(names) == 0 {
			continue
		}
		text := append(out.AvailableBuffer(), separator+hostLine...)
		text = append(appendString(text, h.Name), ": {"...)
		for _, name := range names {
			switch v := h.lookup(name); {
			case h.vars[name] != nil:
				text = appendMember(text, name, show(v), hostLine+indentStep)
			case encoded[v] == nil:
				encoded[v] = appendMember(nil, name, show(v), hostLine+indentStep)
				fallthrough
			default:
				text = append(text, encoded[v]...)
			}
			text = append(text, ',')
		}
		_, _ = out.Write(append(text[:len(text)-1], hostLine+"}"...))
		separator = ","
	}
}

func (g *group) listing(selected map[*Host]bool) map[string]any {
	var hosts, children []any
	for _, h := range g.hosts {
		if selected[h] && g.name != allGroup {
			hosts = append(hosts, h.Name)
		}
	}
	for _, child := range g.children {
		children = append(children, child.name)
	}
	listing := map[string]any{}
	if hosts != nil {
		listing["hosts"] = hosts
	}
	if children != nil {
		listing["children"] = children
	}
	return listing
}

// appendJSON encodes data. line is what starts a line at this level, or "" for one line.
// encoding/json would let C1 and bidirectional control codes through to the terminal.
func appendJSON(out []byte, data any, line string) []byte {
	inner := line
	if line != "" {
		inner += indentStep
	}
	switch data := data.(type) {
	case string:
		return appendString(out, data)
	case yaml11.Unsafe:
		return appendString(out, string(data))
	case yaml11.Vault:
		return appendJSON(out, map[string]any{yaml11.VaultKey: string(data)}, line)
	case float64:
		return appendFloat(out, data)
	case []any:
		out = append(out, '[')
		for _, item := range data {
			out = append(appendJSON(append(out, inner...), item, inner), ',')
		}
		return closeContainer(out, line, ']')
	case map[string]any:
		out = append(out, '{')
		for _, key := range slices.Sorted(maps.Keys(data)) {
			out = append(appendMember(out, key, data[key], inner), ',')
		}
		return closeContainer(out, line, '}')
	case nil:
		return append(out, "null"...)
	}
	return fmt.Append(out, data)
}

func appendMember(out []byte, key string, data any, line string) []byte {
	return appendJSON(append(appendString(append(out, line...), key), ": "...), data, line)
}

func closeContainer(out []byte, line string, closer byte) []byte {
	if last := len(out) - 1; out[last] == ',' {
		out = append(out[:last], line...)
	}
	return append(out, closer)
}

func appendFloat(out []byte, f float64) []byte {
	if math.IsInf(f, 0) || math.IsNaN(f) {
		return appendString(out, strconv.FormatFloat(f, 'g', -1, 64)) // JSON has no such numbers
	}
	text, _ := json.Marshal(f)
	if !strings.ContainsAny(string(text), ".e") {
		text = append(text, ".0"...)
	}
	return append(out, text...)
}

func appendString(out []byte, text string) []byte {
	out = append(out, '"')
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			out = append(out, '\\', byte(r))
		case r == '\n':
			out = append(out, `\n`...)
		case unicode.IsPrint(r):
			out = append(out, string(r)...)
		default:
			for _, unit := range utf16.AppendRune(nil, r) {
				out = fmt.Appendf(out, `\u%04x`, unit)
			}
		}
	}
	return append(out, '"')
}
