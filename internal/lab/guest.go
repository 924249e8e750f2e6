package lab

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const qemu = "qemu-system-x86_64"

// Most of these spare the emulated processor work that a test guest does not need.
const kernelOptions = "root=/dev/vda rootfstype=ext4 rw console=ttyS0 quiet " +
	"mitigations=off apparmor=0 audit=0 init_on_alloc=0 cryptomgr.notests tsc=reliable no_timer_check"

// startGuest always emulates. KVM may open and yet not run a guest, and a saved machine is tied to its accelerator.
func (l *Lab) startGuest(ctx context.Context, n node, diskDir string, extra ...string) error {
	args := []string{
		"-name", n.Name, "-uuid", fmt.Sprintf("00000000-0000-4000-8000-%012d", n.Number),
		"-accel", "tcg,thread=multi,tb-size=1024", "-cpu", "qemu64,+ssse3,+sse4.1,+sse4.2,+popcnt,+aes,+pclmulqdq",
		"-smp", strconv.Itoa(n.cpus), "-m", strconv.Itoa(n.memoryMiB),
		"-nodefaults", "-display", "none", "-serial", "file:" + l.runFile(n.Name+".console"),
		"-kernel", filepath.Join(diskDir, "vmlinuz"), "-initrd", filepath.Join(diskDir, "initrd.img"),
		"-append", kernelOptions + " systemd.hostname=" + n.Name,
		"-drive", "if=virtio,format=qcow2,cache=unsafe,file=" + l.runFile(n.disk()),
		"-device", "virtio-rng-pci",
		"-netdev", "tap,id=net,script=no,downscript=no,ifname=" + n.tap(),
		"-device", "virtio-net-pci,netdev=net,romfile=,mac=" + n.mac(),
		"-qmp", "unix:" + l.monitorSocket(n) + ",server=on,wait=off",
		"-pidfile", l.pidFile(n), "-daemonize",
	}
	// Killing the launcher could leave a daemon whose pid file is yet to come, which stopGuest would miss.
	return run(l.Command(context.WithoutCancel(ctx), qemu, append(args, extra...)...))
}

func (l *Lab) pidFile(n node) string { return l.runFile(n.Name + ".pid") }

func (l *Lab) stopGuest(ctx context.Context, n node) error {
	text, err := os.ReadFile(l.pidFile(n))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	// The file may be stale, so the process must show by its command line that it is this guest.
	pid, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	// Another guest's failure to stop must not cut this short.
	return waitFor(context.WithoutCancel(ctx), time.Minute, "qemu to exit", func(context.Context) error {
		commandLine, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
		if !bytes.Contains(commandLine, []byte("-pidfile\x00"+l.pidFile(n)+"\x00")) {
			return nil
		}
		return errors.Join(fmt.Errorf("process %d is still running", pid), syscall.Kill(pid, syscall.SIGTERM))
	})
}

func (l *Lab) bootGuest(ctx context.Context, n node, diskDir string) error {
	// Relative, so that the cache can be moved.
	base := filepath.Join("..", filepath.Base(diskDir), "base.raw")
	if err := run(command(ctx, "qemu-img", "create", "-f", "qcow2", "-F", "raw", "-b", base, l.runFile(n.disk()))); err != nil {
		return err
	}
	if err := l.startGuest(ctx, n, diskDir); err != nil {
		return err
	}
	return l.waitBooted(ctx, n)
}
