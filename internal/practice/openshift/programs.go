package openshift

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"nodelift/internal/practice/fleet"
	"nodelift/internal/practice/shell"
)

func (n *Node) addPrograms() {
	t := n.platform.ServiceType
	n.Shell.AddPackaged("openshift", shell.WithOptions("config= loglevel=", 1, n.openshift))
	n.Shell.AddPackaged("openshift-node-config", shell.WithOptions("config=", 0, printFlags))
	n.Shell.AddPackaged("etcd", n.runEtcd)
	n.Shell.AddPackaged("master-restart", shell.WithOptions("", 1, n.masterRestart))
	n.Shell.AddAbsent("ansible", "ansible-playbook")
	n.RunImage = n.runImage
	n.Shell.AddPackaged("hyperkube", n.hyperkube)
	n.Shell.AddPackaged("oc", func(*shell.Process) error { return shell.Refusef("oc is not simulated; use the API") })
	n.Shell.AddPackaged(t+"-excluder", n.excluder("tuned-profiles-"+t+"-node", t+"-sdn-ovs", t+"-node", t+"-master", t+"-hyperkube", t+"-clients", t))
	n.Shell.AddPackaged(t+"-docker-excluder", n.excluder("docker*1.17*", "docker*1.16*", "docker*1.15*", "docker*1.14*"))
}

func releaseOf(p *shell.Process) (Release, error) {
	release, known := FindRelease(p.Version)
	if !known {
		return release, shell.Refusef("unknown version %s", p.Version)
	}
	return release, nil
}

func (n *Node) openshift(p *shell.Process, o shell.Options) error {
	release, err := releaseOf(p)
	switch command := strings.Join(o.Operands, " "); {
	case err != nil:
		return err
	case command == "version":
		p.Linef("openshift v%s\nkubernetes %s", release.Version, release.Kubernetes)
		return nil
	case slices.Contains([]string{"start master", "start master api", "start master controllers"}, command):
		return n.runMaster(p, release, strings.Join(o.Operands[2:], ""), o.Get("config", ""))
	case command != "start node":
		return shell.Refusef("unknown command")
	case release.Bootstraps():
		return fleet.Fatalf(p, "start_node.go:164", "the node is no longer started by this command; run hyperkube kubelet")
	}
	return n.startNode(p, release, o.Get("config", ""))
}

// runImage runs the node's image, which finds its configuration as the launcher does.
func (n *Node) runImage(p *shell.Process, image string) error {
	release, known := releaseOfImage(image)
	if !known || !strings.Contains(image, "/ose-node:") {
		return p.Failf(125, "docker: Error: image %s not found", image)
	}
	if release.Bootstraps() && !n.Files.Exists(nodeConfigFile) {
		return n.startNode(p, release, bootstrapConfigFile)
	}
	return n.startNode(p, release, nodeConfigFile)
}

func (n *Node) startNode(p *shell.Process, release Release, config string) error {
	flags, err := kubeletFlags(p.FS, release, config)
	if err != nil {
		return fleet.Fatalf(p, "start_node.go:159", "%v", err)
	}
	return n.runKubelet(p, release, flags)
}

var plainArgument = regexp.MustCompile(`^[\w=.,/:-]+$`)

// printFlags quotes what the shell would misread, so its output must go through eval.
func printFlags(p *shell.Process, o shell.Options) error {
	release, err := releaseOf(p)
	if err != nil {
		return err
	}
	flags, err := kubeletFlags(p.FS, release, o.Get("config", ""))
	if err != nil {
		return p.Failf(1, "error: %v", err)
	}
	for i, flag := range flags {
		if !plainArgument.MatchString(flag) {
			flags[i] = strconv.Quote(flag)
		}
	}
	p.Linef("%s", strings.Join(flags, " "))
	return nil
}

func (n *Node) hyperkube(p *shell.Process) error {
	release, err := releaseOf(p)
	switch {
	case err != nil:
		return err
	case len(p.Args) == 0 || p.Args[0] != "kubelet":
		return shell.Refusef("unknown command")
	case slices.Contains(p.Args, "--version"):
		p.Linef("Kubernetes %s", release.Kubernetes)
		return nil
	}
	return n.runKubelet(p, release, p.Args[1:])
}

func (n *Node) excluder(patterns ...string) shell.Program {
	return shell.WithOptions("", 1, func(p *shell.Process, o shell.Options) error {
		current := n.Excludes()
		others := slices.DeleteFunc(slices.Clone(current), func(pattern string) bool { return slices.Contains(patterns, pattern) })
		switch verb := o.Operands[0]; {
		case verb == "status" && len(current)-len(others) >= len(patterns):
			p.Linef("exclude -- All packages excluded")
			return nil
		case verb == "status":
			p.Linef("unexclude -- At least one package not excluded")
			return shell.Exit(1)
		case verb != "exclude" && verb != "unexclude":
			return shell.Refusef("unknown command")
		case !p.FS.Root:
			return p.Failf(4, "sed: couldn't open temporary file in /etc: Permission denied")
		case verb == "exclude":
			others = append(others, patterns...)
		}
		return n.SetExcludes(others)
	})
}
