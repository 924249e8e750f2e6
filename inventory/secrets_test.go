package inventory_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"nodelift/inventory"
)

func TestSecretsAreListedAndMasked(t *testing.T) {
	t.Setenv("SAMPLE_KEY", "hidden-environment")
	inv := files{"hosts": `h ansible_ssh_pass=hidden-ssh ansible_become_password="{{ indirect }}" pin_password=90210
[all:vars]
ansible_ssh_pass=hidden-overridden
indirect=hidden-indirect
copy=sudo with hidden-ssh
providers=[{'name': 'shown-name', 'bindPassword': 'hidden-literal'}]
json=[{"login": true, "clientSecret": "hidden-json", "url": "shown-url"}]
openshift_master_htpasswd_users={'shown_user': 'hidden-hash'}
http_proxy=http://shown-user:hidden-url@proxy:3128
charts=https://hidden-token-as-user@git/charts https://hidden-token-for-oauth:x-oauth-basic@git/ https://shown-name@git/
aws_secret_key={{ lookup('env', 'SAMPLE_KEY') }}
ansible_ssh_common_args=-o ProxyCommand="sshpass -p hidden-proxy ssh shown-gate"
kube_token_dir=shown-dir
ansible_ssh_private_key_file=shown-key
use_token=true`}.load(t, inventory.Options{ExtraVars: []string{"kubeadm_token=hidden-extra"}})

	masked, secrets := fmt.Sprint(listing(t, inv, nil, false)), inv.Secrets()
	for word := range strings.FieldsSeq("ssh overridden indirect literal json hash url token-as-user token-for-oauth environment proxy extra") {
		if !slices.Contains(secrets, "hidden-"+word) {
			t.Errorf("hidden-%s is missing from %q", word, secrets)
		}
	}
	if strings.Contains(masked, "hidden") || strings.Contains(masked, "90210") || !slices.Contains(secrets, "90210") {
		t.Errorf("a secret shows in %s", masked)
	}
	equal(t, 7, strings.Count(masked, "shown-"))
	if all := strings.Join(secrets, "\n"); strings.Contains(all, "shown-") || strings.Contains(all, "true") {
		t.Errorf("too much is secret: %q", secrets)
	}
}

func TestVaultContentsAreSecret(t *testing.T) {
	inv := mustLoad(t, inventory.Options{Sources: []string{samples + "vault/hosts"}, VaultPasswordFiles: []string{samples + "vault/password"}})
	equal(t, []string{"sample-vault-password", "from-the-value", "from-the-file"}, inv.Secrets())
	const mask = "********"
	equal[any](t, map[string]any{"hostvars": map[string]any{
		"node1": map[string]any{"ansible_become_password": mask, "inline": mask, "retries": mask, "sealed": mask},
	}}, listing(t, inv, nil, false)["_meta"])
}

func TestShortSecretsInText(t *testing.T) {
	inv := fromText(t, `h
[all:vars]
db_password=hidden-xy-hidden
short=password=xy and hidden-xy-hidden
empty=sshpass -p '' ssh gate`)
	const mask = "********"
	equal[any](t, map[string]any{"hostvars": map[string]any{
		"h": map[string]any{"db_password": mask, "short": "password=" + mask + " and " + mask, "empty": "sshpass -p '' ssh gate"},
	}}, listing(t, inv, nil, false)["_meta"])
}
