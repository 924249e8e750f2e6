package inventory

import "time"

// ConnectionFlags are the connection settings given on the command line.
// As in Ansible, inventory variables beat them.
type ConnectionFlags struct {
	User           string
	PrivateKey     string
	SSHCommonArgs  string
	BecomePassword string
	Password       string
}

// Connection says how to reach a host and gain privilege on it.
// An empty User or PrivateKeyFile is left to the SSH configuration.
type Connection struct {
	Name            string // the inventory name
	Address         string
	Port            int // 0 leaves it to the SSH configuration
	User            string
	Password        string
	PrivateKeyFile  string
	SSHArgs         []string // ssh_args, ssh_common_args and ssh_extra_args, split as a shell would
	HostKeyChecking bool
	Timeout         time.Duration
	Local           bool // ansible_connection=local: no SSH

	Become         bool
	BecomeMethod   string
	BecomeUser     string
	BecomePassword string
	BecomeExe      string   // empty means the method's own program
	BecomeFlags    []string // nil means the method's usual flags
}
