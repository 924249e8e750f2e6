package packages

import (
	"slices"
	"strings"

	"nodelift/internal/host"
)

// rpm is what yum and dnf have in common.
type rpm struct{}

func (rpm) Installed(names []string) string {
	return `rpm -q --qf '%{NAME} %{VERSION}-%{RELEASE} installed\n' ` + host.Quote(names...)
}

// ParseOffered reads words and not lines, because yum wraps a row whose name or version is long.
func (rpm) ParseOffered(output string) Offers {
	offers := Offers{}
	words := strings.Fields(output)
	for i := 1; i < len(words); i++ {
		dot := strings.LastIndex(words[i-1], ".")
		if dot <= 0 || !slices.Contains([]string{"noarch", "x86_64", "ppc64le", "aarch64", "s390x"}, words[i-1][dot+1:]) {
			continue
		}
		name, build := words[i-1][:dot], words[i]
		if _, withoutEpoch, found := strings.Cut(build, ":"); found {
			build = withoutEpoch
		}
		offers[name] = append(offers[name], build)
	}
	return offers
}
