package openshift

import (
	"fmt"
	"path"
	"time"

	"sigs.k8s.io/yaml"

	"nodelift/internal/practice/api"
	"nodelift/internal/practice/fleet"
	"nodelift/internal/practice/machine"
	"nodelift/internal/practice/shell"
)

const (
	etcdVersion      = "3.2.22"
	masterConfigFile = masterDir + "master-config.yaml"
	// electionTime passes between the controllers' start and their scheduler's.
	electionTime = 60 * time.Millisecond
)

// runMaster runs the API server, the controllers or, given no role, both.
func (n *Node) runMaster(p *shell.Process, release Release, role, configFile string) error {
	var config struct {
		Kind                   string
		KubernetesMasterConfig struct{ SchedulerConfigFile string }
	}
	data, err := p.FS.ReadFile(configFile)
	if err == nil {
		err = yaml.Unmarshal(data, &config)
	}
	if err == nil && config.Kind != "MasterConfig" {
		err = fmt.Errorf("no kind %q is registered", config.Kind)
	}
	if err != nil {
		return fleet.Fatalf(p, "start_master.go:67", "could not load config file %q due to an error: %v", configFile, err)
	}
	if role != "api" {
		if err := n.loadScheduler(p, release, config.KubernetesMasterConfig.SchedulerConfigFile); err != nil {
			return err
		}
		n.Controllers.Store(int32(release.Number))
		defer n.Controllers.Store(0)
	}
	if role == "controllers" {
		machine.ServiceOf(p).Ready()
		<-p.Context.Done()
		return nil
	}
	server := api.Config{Minor: release.Number}
	server.Kubernetes, server.OpenShift = release.serverVersions()
	return n.RunAPI(p, server, machine.ServiceOf(p).Ready)
}

// loadScheduler dies of a bad policy only after the process has reported itself started.
func (n *Node) loadScheduler(p *shell.Process, release Release, file string) error {
	fleet.Logf(p, "I", "start_master.go:522", "Starting controllers (v%s)", release.Version)
	if file == "" {
		return nil
	}
	if !path.IsAbs(file) {
		file = masterDir + file
	}
	policy, err := p.FS.ReadFile(file)
	if err == nil {
		err = release.loadPolicy(policy)
	}
	if err == nil {
		return nil
	}
	machine.ServiceOf(p).Ready()
	if ended := n.World.Pause(p.Context, electionTime); ended != nil {
		return ended
	}
	return fleet.Fatalf(p, "plugins.go:234", "%v", err)
}

func (n *Node) runEtcd(p *shell.Process) error {
	return n.RunEtcd(p, etcdVersion, machine.ServiceOf(p).Ready)
}
