package inventory

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"nodelift/inventory/internal/jinja"
	"nodelift/inventory/internal/yaml11"
)

// Encrypted files also hold values such as "root" or "true". Masking those
// wherever they occur would garble all output and protect nothing.
const minVaultedLength = 6

// Secrets returns the values to mask in all output, longest first: vault
// passwords and contents, variables and nested keys named like a password, token
// or key, and credentials inside URLs and other text.
func (inv *Inventory) Secrets() []string { return slices.Clone(inv.secrets()) }

func (inv *Inventory) findSecrets() []string {
	f := secretFinder{keys: &inv.keys, found: map[string]bool{}}
	f.add(inv.keys.passwords...)
	templated := map[string]bool{}
	for _, v := range inv.definitions {
		f.sawTemplate = false
		f.search(v.name, v.data, v.text, v.vaulted)
		if f.sawTemplate {
			templated[v.name] = true
		}
	}
	for name := range templated {
		for _, h := range inv.hosts {
			// What cannot be rendered cannot be shown either.
			if value, err := h.Var(name); err == nil {
				f.search(name, value.data, value.text, false)
			}
		}
	}
	return slices.SortedFunc(maps.Keys(f.found), func(a, b string) int {
		return cmp.Or(cmp.Compare(len(b), len(a)), cmp.Compare(a, b))
	})
}

type secretFinder struct {
	keys        *keyring
	found       map[string]bool
	sawTemplate bool // a secret is known only once the variable is rendered
}

func (f *secretFinder) add(secrets ...string) {
	for _, secret := range secrets {
		if secret = strings.TrimSpace(secret); secret != "" {
			f.found[secret] = true
		}
	}
}

func (f *secretFinder) search(name string, data any, text string, vaulted bool) {
	secret := isSecretName(name)
	switch data.(type) {
	case int, float64, []any:
		if secret {
			f.add(text) // a password such as 1e5 or 12,34 is used as it was written
		}
	}
	f.walk(data, secret, vaulted)
}

func (f *secretFinder) walk(data any, secret, vaulted bool) {
	switch data := data.(type) {
	case []any:
		for _, item := range data {
			f.walk(item, secret, vaulted)
		}
	case map[string]any:
		for key, item := range data {
			f.walk(item, secret && !describesSecret(key) || isSecretName(key), vaulted)
		}
	case yaml11.Vault:
		plain, _ := f.keys.decrypt(string(data)) // whoever uses the variable reports a failure
		f.add(plain)
	case yaml11.Unsafe:
		f.text(string(data), secret, vaulted)
	case string:
		isTemplate := jinja.IsTemplate(data)
		f.sawTemplate = f.sawTemplate || isTemplate && (secret || mayEmbedSecret(data))
		f.text(data, secret && !isTemplate, vaulted)
	default:
		if secret && !isSwitch(data) {
			f.add(fmt.Sprint(data))
		}
	}
}

func (f *secretFinder) text(text string, secret, vaulted bool) {
	if secret && !isSwitch(text) || vaulted && len(text) >= minVaultedLength {
		f.add(text)
	}
	f.add(embeddedSecrets(text)...)
}

// isSwitch spots values such as that of use_token=true, which are no secrets.
func isSwitch(data any) bool {
	switch data := data.(type) {
	case nil, bool:
		return true
	case string:
		return slices.Contains([]string{"", "true", "false", "yes", "no"}, strings.ToLower(data))
	}
	return false
}

// secretEndings end the names of secrets. Only the end counts:
// kube_token_dir and password_min_length are no secrets.
var secretEndings = []string{
	"password", "passwd", "passphrase", "pwd", "_pass", "_pw", "secret", "token", "credential", "_psk",
	"secretkey", "secret_key", "accesskey", "access_key", "apikey", "api_key", "privatekey", "private_key",
	"account_key", "accountkey", "certificate_key", "encryption_key", "auth_key", "license_key", "activation_key",
	"htpasswd_user", "password_hash", "key_data",
}

func isSecretName(name string) bool {
	name = strings.TrimSuffix(strings.ReplaceAll(strings.ToLower(name), "-", "_"), "s")
	return slices.ContainsFunc(secretEndings, func(ending string) bool {
		ending = strings.TrimSuffix(ending, "s")
		return strings.HasSuffix(name, ending) || name == strings.TrimPrefix(ending, "_")
	})
}

// describesSecret spots the keys that label a secret in a mapping, as in {name: admin, value: ...}.
func describesSecret(key string) bool {
	return slices.Contains([]string{"name", "namespace", "user", "username", "kind", "type"}, key)
}

var (
	commandSecret = regexp.MustCompile(`://[^/\s:@]*:([^/\s]+)@|sshpass +-p *(?:'([^']*)'|"([^"]*)"|(\S+))`)
	// A long user with no password of its own is a token.
	urlToken      = regexp.MustCompile(`https?://([^/\s:@]{16,})(?::(?:x-oauth-basic)?)?@`)
	assignment    = regexp.MustCompile(`([\w-]+)['"]?\s*[:=]\s*`)
	assignedValue = regexp.MustCompile(`^(?:'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)"|([^\s,&'"{}\[\]]+))`)
)

// mayEmbedSecret keeps the regular expressions away from most values.
func mayEmbedSecret(text string) bool {
	if !strings.ContainsAny(text, ":= ") {
		return false
	}
	lower := strings.ToLower(text)
	return slices.ContainsFunc([]string{"@", "pass", "pw", "secret", "token", "key", "credential"}, func(hint string) bool {
		return strings.Contains(lower, hint)
	})
}

// embeddedSecrets finds passwords in URLs, command lines and JSON that stayed text.
func embeddedSecrets(text string) (secrets []string) {
	if !mayEmbedSecret(text) {
		return nil
	}
	for _, m := range append(commandSecret.FindAllStringSubmatch(text, -1), urlToken.FindAllStringSubmatch(text, -1)...) {
		secrets = append(secrets, cmp.Or(m[1:]...))
	}
	for _, at := range assignment.FindAllStringSubmatchIndex(text, -1) {
		if !isSecretName(text[at[2]:at[3]]) {
			continue
		}
		if m := assignedValue.FindStringSubmatch(text[at[1]:]); m != nil && !isSwitch(cmp.Or(m[1:]...)) {
			secrets = append(secrets, cmp.Or(m[1:]...))
		}
	}
	return secrets
}
