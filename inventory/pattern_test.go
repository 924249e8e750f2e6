package inventory_test

import (
	"maps"
	"slices"
	"testing"

	"nodelift/inventory"
)

func TestSelect(t *testing.T) {
	inv := files{
		"hosts": "2001:db8::1\n[top:children]\nweb\ndb\n[db]\nd[a:c]\nweb\n[web]\nw[08:12:2]\nda\n[empty]",
		"retry": "dc\r\nw10\r\n",
	}.load(t, inventory.Options{})
	for pattern, want := range map[string]string{
		"":             "2001:db8::1,da,db,dc,web,w08,w10,w12",
		"top":          "da,db,dc,web,w08,w10,w12",
		"web":          "web",
		"top:!web":     "db,dc,web",
		"&web:top":     "da,w08,w10,w12",
		"!top":         "2001:db8::1",
		"w1*, d[!ab]":  "w10,w12,dc",
		`~w\d2`:        "w12",
		"top[1:2]":     "db,dc",
		"top[-1]":      "w12",
		"top[5:]":      "w10,w12",
		"2001:db8::1":  "2001:db8::1",
		"@retry":       "dc,w10",
		"dc:dc:nosuch": "dc",
	} {
		hosts, err := inv.Select(pattern)
		check(t, err)
		equal(t, pattern+" "+want, pattern+" "+names(hosts))
	}
	equal(t, []string{`no host or group matches "nosuch"`}, inv.Warnings())
	for _, pattern := range []string{"empty", "Top", "top[7]", "top:&empty", ",", " "} {
		_, err := inv.Select(pattern)
		wantError(t, err, "no host matches")
	}
	equal(t, []bool{true, false}, []bool{inv.Group("nosuch") == nil, inv.Group("empty") == nil})
}

func TestListingOfASelection(t *testing.T) {
	inv := fromText(t, "[a]\nh1 x=1\n[b]\nh2 x=2")
	got := listing(t, inv, inv.Group("b"), true)
	equal(t, []string{"_meta", "all", "b"}, slices.Sorted(maps.Keys(got)))
	equal[any](t, map[string]any{"hostvars": map[string]any{"h2": map[string]any{"x": 2.0}}}, got["_meta"])
}
