package packages

import (
	"fmt"
	"regexp"
	"strings"

	"nodelift/internal/host"
	"nodelift/internal/version"
)

// These mean the same to Go and to sed -E.
const (
	// minorPrefix is what stands before the minor in a URL of pkgs.k8s.io, or of a mirror with its layout.
	minorPrefix = `(core(:|%3[Aa])?/stable(:|%3[Aa])?/v)`
	anyMinor    = minorPrefix + `[0-9]+\.[0-9]+`
	credentials = `://[^/[:space:]]*@`
	masked      = "://***@"
	// uncommented begins a pattern that must not match in a comment.
	uncommented = `^[^#]*`
)

const (
	aptSources = "/etc/apt/sources.list /etc/apt/sources.list.d/*.list /etc/apt/sources.list.d/*.sources"
	yumSources = "/etc/yum.repos.d/*.repo"
	// SourceFiles are the shell patterns of every file that may name a repository.
	SourceFiles = aptSources + " " + yumSources
	fileMark    = "#nodelift-file "
)

var (
	anyMinorPattern    = regexp.MustCompile(anyMinor)
	credentialsPattern = regexp.MustCompile(credentials)
)

// SourcesProbe prints what ParseSources reads. Passwords in URLs stay on the host.
const SourcesProbe = `for file in ` + SourceFiles + `; do if grep -qsE '` + uncommented + anyMinor + `' "$file"; then printf '\n` + fileMark + `%s\n' "$file"; sed -E 's#` + credentials + `#` + masked + `#g' "$file"; fi; done`

// Source is a file of apt or yum sources that has the repository of one minor, with its passwords masked.
type Source struct{ Path, Content string }

// ParseSources reads the output of SourcesProbe.
func ParseSources(output string) (sources []Source) {
	for _, part := range strings.Split(output, "\n"+fileMark)[1:] {
		path, content, _ := strings.Cut(part, "\n")
		sources = append(sources, Source{path, content})
	}
	return sources
}

// ToSwitch returns the files that have to change for a release. None has to if one names it already.
func ToSwitch(sources []Source, release version.Version) []Source {
	names := regexp.MustCompile("(?m)" + strings.Replace(namesMinor(release), "#", `#\n`, 1))
	for _, source := range sources {
		if names.MatchString(source.Content) {
			return nil
		}
	}
	return sources
}

func namesMinor(release version.Version) string {
	return uncommented + minorPrefix + regexp.QuoteMeta(release.Minor().String()) + `([^0-9]|$)`
}

// SwitchMinor makes the URLs in a .list, deb822 or .repo file name the release's minor. Every other byte stays.
func SwitchMinor(content string, release version.Version) string {
	var switched strings.Builder
	for line := range strings.Lines(content) {
		if !strings.HasPrefix(strings.TrimSpace(line), "#") {
			line = anyMinorPattern.ReplaceAllString(line, "${1}"+release.Minor().String())
		}
		switched.WriteString(line)
	}
	return switched.String()
}

// MaskCredentials hides the user and password of every URL in the text.
func MaskCredentials(text string) string { return credentialsPattern.ReplaceAllString(text, masked) }

// copySources puts a copy of the host's sources, switched to the release, into "$tmp/sources".
// only is a pattern that picks the files to copy, unless it would pick none.
func copySources(files string, release version.Version, only string) string {
	return fmt.Sprintf(`mkdir -m 700 "$tmp/sources"
switch=%[2]s; if grep -qsE %[3]s %[1]s; then switch=; fi
only=%[4]s; grep -qsE "$only" %[1]s || only=^
n=0; for file in %[1]s; do
	n=$((n+1)); if grep -qsE "$only" "$file"; then sed -E "$switch" "$file" >"$tmp/sources/$n-${file##*/}"; fi
done
`, files, host.Quote("s#"+anyMinor+`#\1`+release.Minor().String()+"#g"), host.Quote(namesMinor(release)), host.Quote(only))
}

// withThrowawayLists runs a script whose apt commands, given `-c "$tmp/apt.conf"`, see the copy of the sources.
// The hooks are cleared because they write to the host's own caches and stamps.
func withThrowawayLists(release version.Version, only, script string) string {
	return inTemporaryDirectory(copySources(aptSources, release, only) + `chmod 711 "$tmp"; mkdir -p "$tmp/lists/partial"
cat >"$tmp/apt.conf" <<END
Dir::Etc::SourceList "/dev/null"; Dir::Etc::SourceParts "$tmp/sources"; Dir::State::Lists "$tmp/lists";
Dir::Cache::pkgcache "$tmp/pkgcache.bin"; Dir::Cache::srcpkgcache "$tmp/srcpkgcache.bin";
Acquire::Languages "none"; APT::Update::Error-Mode "any";
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
#clear APT::Update::Post-Invoke-Stats;
END
` + script)
}

// inTemporaryDirectory runs a script with a directory $tmp, which is removed whatever the script's exit status.
func inTemporaryDirectory(script string) string {
	return "tmp=$(mktemp -d) || exit\nstatus=0\n(\n" + script + "\n) || status=$?\nrm -rf \"$tmp\"\nexit $status\n"
}
