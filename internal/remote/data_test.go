package remote

import (
	"context"
	"errors"
	"flag"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"unicode"

	"al.essio.dev/pkg/shellescape"
	"pgregory.net/rapid"
)

// forAnyText checks a property on text rich in what shells and option parsers act on.
// Text that gets run as a command leaves a file named "ran" behind.
func forAnyText(t *testing.T, property func(t *rapid.T, text string)) {
	t.Chdir(t.TempDir())
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		_ = seed.Value.Set("1")
	}
	pieces := rapid.OneOf(rapid.StringN(1, 4, -1), rapid.StringMatching(`[a-z0-9.]{1,6}`), rapid.SampledFrom([]string{
		"$(touch ran)", "`touch ran`", ";touch ran;", "\ntouch ran\n", "';touch ran;'", `";touch ran;"`, `\';touch ran;#`, "(touch ran)", ">ran", "|touch ran",
		"-oProxyCommand=touch ran", "\nproxycommand touch ran", "-", "'", `"`, `\`, "!!", " ", "*", "~", "$HOME", "%h", "@", "=", "#", "\xff",
	}))
	rapid.Check(t, func(t *rapid.T) {
		property(t, strings.Join(rapid.SliceOfN(pieces, 1, 3).Draw(t, "text"), ""))
		if os.Remove("ran") == nil {
			t.Fatal("the text was run")
		}
	})
}

// recorder is a program that saves its arguments, and the function that takes them back.
func recorder(t *testing.T, path string) func() []string {
	write(t, path, "#!/bin/sh\nprintf '%s\\000' \"$@\" >\"$0.args\"\necho recorded >&2\nexit 1\n", 0o755)
	return func() []string {
		defer os.Remove(path + ".args")
		args, err := os.ReadFile(path + ".args")
		if err != nil {
			return nil
		}
		return strings.Split(strings.TrimSuffix(string(args), "\x00"), "\x00")
	}
}

func noNetwork(context.Context, string, string) (net.Conn, error) {
	return nil, errors.New("no network")
}

func TestScriptTextReachesTheShellUnchanged(t *testing.T) {
	isolate(t)
	h := headless(t, newServer(t).settings())
	forAnyText(t, func(t *rapid.T, text string) {
		result, err := h.Run(t.Context(), "printf %s "+shellescape.Quote(text))
		if refused := isKind(err, Config) && strings.Contains(text, "\x00"); !refused && (err != nil || string(result.Stdout) != text) {
			t.Fatalf("got %q, %v", result.Stdout, err)
		}
	})
}

func TestBecomeSettingsAreDataToEveryLoginShell(t *testing.T) {
	for _, shell := range []string{"sh", "bash", "tcsh", "fish"} {
		t.Run(shell, func(t *testing.T) {
			if _, err := exec.LookPath(shell); err != nil {
				t.Skip("not installed")
			}
			isolate(t)
			program := t.TempDir() + "/sudo"
			recorded := recorder(t, program)
			forAnyText(t, func(t *rapid.T, text string) {
				settings := loopback(22, "", "")
				settings.Become, settings.BecomeExe, settings.BecomeUser, settings.BecomeFlags = true, program, text, []string{"--group=" + text}
				s, err := sudoFor(settings, "")
				if err != nil {
					if text == strings.ToValidUTF8(text, "") && !strings.ContainsFunc(text, unicode.IsControl) {
						t.Fatalf("refused: %v", err)
					}
					return
				}
				_ = exec.Command(shell, "-c", s.command(newFrame("", false))).Run()
				if args := recorded(); len(args) != 8 || args[0] != "--group="+text || args[4] != text {
					t.Fatalf("sudo got %q", args)
				}
			})
		})
	}
}

// The text stands for the address or the user, in a command that reads it bare, quoted, or through a second shell.
func TestHostAndUserAreDataToAProxyCommand(t *testing.T) {
	isolate(t)
	program := t.TempDir() + "/proxy"
	recorded, reached := recorder(t, program), 0
	forAnyText(t, func(t *rapid.T, text string) {
		command := rapid.SampledFrom([]string{"P %n %r", `P "%n" '%r'`, `sh -c "P %n %r"`}).Draw(t, "command")
		settings := loopback(22, "root", "", "-o", "ProxyCommand="+strings.Replace(command, "P", program, 1))
		if rapid.Bool().Draw(t, "as user") || strings.Contains(text, "@") {
			settings.User = text
		} else {
			settings.Address = text
		}
		p := NewPool(Options{Dial: noNetwork})
		defer p.Close()
		_, err := p.Host(settings).Run(t.Context(), "")
		if args := recorded(); args == nil && !isKind(err, Config) || args != nil && (!slices.Equal(args, []string{settings.Address, settings.User}) || text[0] == '-') {
			t.Fatalf("the command got %q: %v", args, err)
		} else if args != nil {
			reached++
		}
	})
	if reached == 0 {
		t.Error("no text reached the command")
	}
}

func TestHostAndUserAreDataToSSH(t *testing.T) {
	needSSH(t)
	isolate(t)
	config := write(t, t.TempDir()+"/config", "Match exec \"true %h %n %r\"\n", 0o600)
	forAnyText(t, func(t *rapid.T, text string) {
		settings := loopback(22, "root", "", "-F", config)
		*rapid.SampledFrom([]*string{&settings.Address, &settings.User, &settings.PrivateKeyFile}).Draw(t, "variable") = text
		r := must(requestFor(settings))
		o, err := new(Pool).optionsFor(t.Context(), r)
		if err != nil && !isKind(err, Config) {
			t.Fatal(err)
		}
		if err == nil && (o.Get("user") != settings.User || !strings.EqualFold(o.Get("hostname"), r.alias) && net.ParseIP(o.Get("hostname")) == nil ||
			settings.PrivateKeyFile != "" && o.Get("identityfile") != text || o.Get("proxycommand") != "") {
			t.Fatalf("ssh understood %q@%q, key %q", o["user"], o["hostname"], o["identityfile"])
		}
	})
}
