package inventory

import (
	"fmt"
	"strings"

	"nodelift/inventory/internal/yaml11"
)

const (
	mask = "********"
	// A shorter secret is masked only where it is a whole value: it would occur by chance everywhere.
	minEmbeddedLength = 4
)

// masker hides secrets in variables, by name and by value.
type masker struct {
	secrets  map[string]bool
	embedded *strings.Replacer
}

func newMasker(secrets []string) masker {
	m := masker{secrets: map[string]bool{}}
	var replacements []string
	for _, secret := range secrets {
		m.secrets[secret] = true
		if len(secret) >= minEmbeddedLength {
			replacements = append(replacements, secret, mask)
		}
	}
	m.embedded = strings.NewReplacer(replacements...)
	return m
}

func (m masker) variable(v *variable) any {
	if v.vaulted || len(v.text) >= minEmbeddedLength && m.secrets[v.text] {
		return mask
	}
	return m.named(v.name, v.data)
}

func (m masker) named(name string, data any) any {
	if isSecretName(name) && !isSwitch(data) {
		return mask
	}
	switch data := data.(type) {
	case yaml11.Vault:
		return mask
	case yaml11.Unsafe:
		return m.text(string(data))
	case string:
		return m.text(data)
	case []any:
		list := make([]any, len(data))
		for i, item := range data {
			list[i] = m.named("", item)
		}
		return list
	case map[string]any:
		dict := make(map[string]any, len(data))
		for key, item := range data {
			dict[key] = m.named(key, item)
		}
		return dict
	case int:
		if text := fmt.Sprint(data); len(text) >= minEmbeddedLength && m.secrets[text] {
			return mask
		}
	}
	return data
}

func (m masker) text(text string) string {
	if m.secrets[text] {
		return mask
	}
	// The long secrets go first: one with a short secret masked inside it would no longer be found.
	masked := m.embedded.Replace(text)
	for _, secret := range embeddedSecrets(text) {
		if secret != "" && len(secret) < minEmbeddedLength {
			masked = strings.ReplaceAll(masked, secret, mask)
		}
	}
	return masked
}
