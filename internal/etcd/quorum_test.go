package etcd

import "testing"

func TestAHostsMemberIsFoundByNameOrByURL(t *testing.T) {
	health := Health{Members: []Status{
		{Name: "never-started"},
		{Name: "cp1", URL: "https://192.0.2.1:2379"},
		{Name: "etcd2", URL: "https://192.0.2.2:2379"},
		{Name: "etcd3", URL: "https://[2001:db8::3]:2379"},
		{Name: "etcd4", URL: "https://cp4.example.com:2379"},
	}}
	for want, host := range map[string][]string{
		"cp1":   {"cp1", "198.51.100.1"},
		"etcd2": {"cp2", "192.0.2.2"},
		"etcd3": {"cp3", "2001:db8::3"},
		"etcd4": {"cp4", "cp4.example.com"},
		"":      {"w1", "", "192.0.2.22"},
	} {
		if got := health.MemberOn(host...); got != want {
			t.Errorf("%q has the member %q, want %q", host, got, want)
		}
	}
}
