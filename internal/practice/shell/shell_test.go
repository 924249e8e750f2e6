package shell_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"nodelift/internal/practice/shell"
	"nodelift/internal/practice/sim"
	"nodelift/internal/practice/tree"
)

func run(t *testing.T, dir, script string) (stdout string, status int, violations []string) {
	world := sim.New(1, 1)
	defer world.End()
	var out, errOut strings.Builder
	err := shell.New(world, "host", tree.New(dir)).Session(t.Context(), true, strings.NewReader(script), &out, &errOut).Script("sh")
	t.Log(errOut.String())
	return out.String(), shell.Status(err), world.Violations()
}

func TestAgreesWithTheRealUtilities(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs the GNU utilities")
	}
	for _, script := range []string{
		`umask 077; : >a; (umask 0; : >b); mkdir d; mkdir -p -m 750 e/f; stat -c '%a %n %F' a b d e e/f`,
		`mkdir -p a/b; echo x >a/b/f; chmod 640 a/b/f; ln -s b/f a/l; cp -a a c; cp -a a c; stat -c %a c/b/f; readlink c/a/l; ls c`,
		`echo 1 >a; echo 2 >b; cp -n a b; cat b; mv -f a b; cat b a; echo $?; rm a; echo $?; rm -f a; echo $?`,
		`mkdir d e; ln -sfn d l; ln -sfn e l; readlink l; ls d; rm d; echo $?; rm -rf l d; ls; mv e/x y; echo $?`,
		"base64 -d <<'E' | sha256sum\naGVsbG8K\nE\nprintf %0100d 0 | base64; printf x | md5sum; echo '!' | base64 -d",
		`printf 'a\nb\nc' >f; head -n 2 f; tail -n 1 f; tail -n +2 f; head -c 3 f; wc -l <f; tail -n 0 f`,
		`printf 'a+b\naab\n' >f; grep 'a+b' f; grep -E '^a+b' f; grep -c a f f; grep -qx b f; echo $?; grep a none; echo $?; grep -vF + f`,
		`sh -c 'echo "$0|$1|$#"; exit 3' name 'a b' -c; echo $?; echo 'echo $1' >s; sh s x; sh -s y <s; ./s; echo $?; chmod +x s; ./s z`,
		`A=1; export B=2; C=3 env D=4 sh -c 'echo "$A,$B,$C,$D"'; echo E=5 >e; . ./e; echo $E; command -v nothing || echo none`,
		`printf 'a+b aab\nx/v1.2 $' >f; sed 's/a+b/[&]/' f; sed -E 's#(v)[0-9]+\.[0-9]+#\11.3#g; s/a/$/g' f; sed -n 's/ .*//p' f; sed '' f; sed -i -e 's/x\//\&/' f; cat f; grep -l aab f f`,
		`touch k-6.1.0-9 k-6.1.0-40 k-6.10 k-6.2 a; ls -v`,
		`: >f; chmod 500 f; cp -a f g; stat -c %a f g`,
		`touch a.x b.x .c.x; for f in *.x none*; do echo "$f"; done; dirname a/b/; basename /a/b; ls -A`,
		`flock l flock -n l true; echo $?; flock -w 0.01 l sh -c 'exit 4'; echo $?; timeout 0.01 sleep 5; echo $?`,
		`trap 'echo bye' EXIT HUP; (eval 'set -e; false; echo no'); echo $?; (eval 'exit 5'); echo $?`,
	} {
		command := exec.CommandContext(t.Context(), "sh", "-c", script)
		command.Dir, command.Env = t.TempDir(), []string{"LC_ALL=C", "PATH=/usr/bin:/bin"}
		want, _ := command.Output() // the status is compared below
		got, status, violations := run(t, t.TempDir(), script)
		if got != string(want) || status != command.ProcessState.ExitCode() || violations != nil {
			t.Errorf("%s\n got %q, status %d, violations %q\nwant %q, %v", script, got, status, violations, want, command.ProcessState)
		}
	}
}

func TestRootNeedsNoPermissions(t *testing.T) {
	if out, _, _ := run(t, t.TempDir(), "set -e; : >f; chmod 0 f; echo x >f; cp -a f g; cat g; stat -c %a g"); out != "x\n0\n" {
		t.Errorf("printed %q", out)
	}
}

func TestRefusesWhatItDoesNotKnow(t *testing.T) {
	for _, script := range []string{
		"perl -e 1", "sed 1d", "sed s/a/b/e", "cp --sparse=always a b", "stat -c %i /", "kill 1", "type sh", "command type sh", "pwd -P", "cat -A",
		"echo '#!/usr/bin/python' >/p; chmod 755 /p; /p", "echo /s >/s; chmod 755 /s; /s",
	} {
		if _, status, violations := run(t, t.TempDir(), script); status != 127 || len(violations) != 1 {
			t.Errorf("%s: status %d, violations %q", script, status, violations)
		}
	}
}

func TestStaysInsideItsTree(t *testing.T) {
	outside := t.TempDir()
	root, secret := filepath.Join(outside, "root"), filepath.Join(outside, "secret")
	if err := os.Mkdir(root, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(secret, []byte("echo hidden\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	out, _, _ := run(t, root, "outside='"+outside+`'
ln -s .. /up; ln -s "$outside" /abs; ln -s ../secret /last; ln -s loop /loop
for file in ../secret /../secret /up/secret /abs/secret "$outside/secret" /last /loop; do
  cat "$file"; cat <"$file"; (. "$file"); command -v "$file"; [ -e "$file" ] && echo exists
  chmod 777 "$file"; echo changed >"$file"; rm -f /secret
done
cd ..; echo ../s*; TMPDIR=$outside sh -c 'cat <(echo piped)'; rm -rf /.. /up/ ..`)
	entries, _ := os.ReadDir(outside)
	content, _ := os.ReadFile(secret)
	if out != "../s*\n" || len(entries) != 2 || string(content) != "echo hidden\n" {
		t.Errorf("printed %q; outside are %v, with %q", out, entries, content)
	}
}
