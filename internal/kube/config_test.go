package kube

import (
	"strings"
	"testing"
)

func TestAHostsKubeconfigCannotReachIntoThisMachine(t *testing.T) {
	const template = `{"kind": "Config", "apiVersion": "v1", "current-context": "c",
		"contexts": [{"name": "c", "context": {"cluster": "k", "user": "u"}}],
		"clusters": [{"name": "k", "cluster": {"server": "https://api.test", "certificate-authority-data": "Y2E="}}],
		"users": [{"name": "u", "user": {USER}}]}`
	for user, usable := range map[string]bool{
		`"exec": {"command": "touch"}`:                 false,
		`"tokenFile": "/etc/shadow"`:                   false,
		`"client-key": "/root/.ssh/id_ed25519"`:        false,
		`"token": "t", "exec": {"command": "touch"}`:   true,
		`"client-key-data": "a2V5", "tokenFile": "/a"`: true,
	} {
		config, err := ParseHostConfig(strings.Replace(template, "USER", user, 1))
		if (err == nil) != usable || (usable && (config.ExecProvider != nil || config.BearerTokenFile != "" || config.KeyFile != "")) {
			t.Errorf("%s gives %+v, %v", user, config, err)
		}
	}
}
