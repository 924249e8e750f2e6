package kubeadm

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"sigs.k8s.io/yaml"

	"nodelift/internal/practice/shell"
)

// command is one run of kubeadm.
type command struct {
	*Node
	process *shell.Process
	options shell.Options
	// own is kubeadm's release.
	own Release
}

func (n *Node) kubeadm(p *shell.Process) (err error) {
	c := command{Node: n, process: p}
	if c.own, err = releaseOf(p); err != nil {
		return err
	}
	const images, upgrade = "kubernetes-version= image-repository= config=", "patches= certificate-renewal= etcd-upgrade= ignore-preflight-errors="
	for _, sub := range []struct {
		words, options string
		operands       int
		run            func(*command) error
	}{
		{"version", "o|output=", 0, (*command).version},
		{"config images list", images, 0, (*command).listImages},
		{"config images pull", images, 0, (*command).pullImages},
		{"upgrade apply", "y|yes " + upgrade, 1, (*command).apply},
		{"upgrade node phase kubelet-config", "patches=", 0, (*command).upgradeKubeletConfig},
		{"upgrade node", upgrade, 0, (*command).upgradeNode},
	} {
		if !strings.HasPrefix(strings.Join(p.Args, " ")+" ", sub.words+" ") {
			continue
		}
		if c.options, err = p.Parse(sub.options); err != nil {
			return err
		}
		if c.options.Operands = c.options.Operands[len(strings.Fields(sub.words)):]; len(c.options.Operands) != sub.operands {
			return shell.Refusef("%s with the operands %q", sub.words, c.options.Operands)
		}
		return sub.run(&c)
	}
	return shell.Refusef("unknown command")
}

func (c *command) version() error {
	if c.options.Get("o", "") != "short" {
		return shell.Refusef("anything but -o short")
	}
	c.process.Linef("%s", c.own)
	return nil
}

// images goes by the command line alone, never by the cluster. Without a version, kubeadm would ask the internet.
func (c *command) images() ([]string, error) {
	config := clusterConfiguration{KubernetesVersion: c.options.Get("kubernetes-version", ""), ImageRepository: c.options.Get("image-repository", "")}
	if c.options.Has("config") {
		if len(c.options.All("kubernetes-version"))+len(c.options.All("image-repository")) > 0 {
			return nil, errors.New("can not mix '--config' with arguments [image-repository kubernetes-version]")
		}
		data, err := c.process.FS.ReadFile(c.options.Get("config", ""))
		if err = cmp.Or(err, yaml.Unmarshal(data, &config)); err != nil {
			return nil, fmt.Errorf("unable to read config: %w", err)
		}
	}
	release, known := FindRelease(cmp.Or(config.KubernetesVersion, c.own.String()))
	if !known {
		return nil, fmt.Errorf("no images of %s are published", config.KubernetesVersion)
	}
	return release.images(cmp.Or(config.ImageRepository, "registry.k8s.io"), config.Etcd.External == nil), checkKubeadm(c.own, release)
}

func (c *command) listImages() error {
	images, err := c.images()
	if err == nil {
		c.process.Linef("%s", strings.Join(images, "\n"))
	}
	return err
}

func (c *command) pullImages() error {
	images, err := c.images()
	if err = cmp.Or(err, c.needRoot()); err != nil {
		return err
	}
	return c.pull("config/images", images)
}

func (c *command) pull(phase string, images []string) error {
	for _, image := range images {
		if err := c.Pull(c.process.Context, image); err != nil {
			return fmt.Errorf("[ERROR ImagePull]: failed to pull image %s: %w", image, err)
		}
		c.process.Linef("[%s] Pulled %s", phase, image)
	}
	return nil
}

func (c *command) needRoot() error {
	if !c.process.FS.Root {
		return errors.New("[ERROR IsPrivilegedUser]: user is not running as root")
	}
	return nil
}
