package vault

import (
	"errors"
	"strings"
	"testing"
)

// Both were made by ansible-vault.
const (
	password = "test-vault-password"
	format11 = `$ANSIBLE_VAULT;1.1;AES256
32303038653964366165623365343264373832323863363761373234383065346232636162613431
6130303935383039396432363162303139323633366662660a343338306362353636643265366332
66623565646238306330396332646339626239313238346433643266363733626432393366393833
3432346133366432360a383337626366653030333964653466363439393235346364316262646137
63326630616439633165306166356637326632386133343434663230663833623133
`
	format12 = `$ANSIBLE_VAULT;1.2;AES256;prod
33306434373939373832393237393435336565643939633766376363326633643565376361373033
3235343430363930616436303732363563366437333463370a373365626362663237333439383861
32616162613365353636366538393663393730376337323632316666383636366438643831663764
3962663130653837650a653662623133306637613836343830303266386266306430656436656334
3933
`
)

func TestDecrypt(t *testing.T) {
	for text, want := range map[string]string{
		format11: "sixteen byte txt",
		format12: "pässword\n",
		strings.ReplaceAll(format11, "\n", " \r\n"): "sixteen byte txt",
	} {
		if got, err := Decrypt(text, []string{"another", password}); got != want || err != nil {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		text      string
		passwords []string
		want      error
	}{
		{format11, nil, ErrNoPassword},
		{format11, []string{"another"}, ErrWrongPassword},
		{strings.TrimSpace(format11) + "3030", []string{password}, ErrWrongPassword},
		{format11[:100], []string{password}, errDamaged},
	} {
		if got, err := Decrypt(c.text, c.passwords); got != "" || !errors.Is(err, c.want) {
			t.Errorf("got %q, %v; want %v", got, err, c.want)
		}
	}
}

func FuzzVault(f *testing.F) {
	f.Add(format11)
	f.Add(format12)
	f.Fuzz(func(t *testing.T, text string) {
		if got, err := Decrypt(text, []string{password}); err == nil && got != "sixteen byte txt" && got != "pässword\n" {
			t.Errorf("an altered vault opened as %q", got)
		}
	})
}
