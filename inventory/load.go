package inventory

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"nodelift/inventory/internal/home"
)

const defaultSource = "/etc/ansible/hosts"

// Options says what to load, in the terms of Ansible's command line.
type Options struct {
	// Sources are the -i values: files, directories, scripts or comma lists of hosts.
	// Without any, those of Config are read, or else /etc/ansible/hosts.
	Sources []string
	// ExtraVars are the -e values: key=value pairs, a YAML or JSON mapping, or @file.
	ExtraVars []string
	// VaultPasswordFiles are tried before those of Config. An executable one is run.
	VaultPasswordFiles []string
	// Config is usually the result of LoadConfig. Nil means Ansible's defaults.
	Config *Config
}

// loader holds what is needed only while an Inventory is being read.
type loader struct {
	*Inventory
	source      string          // the file being read
	varsDirs    []string        // where group_vars and host_vars may lie
	encrypted   map[string]bool // files that were vaults
	hostEntries int
}

// Load reads an inventory. Where Ansible would only warn that a source cannot
// be parsed and go on without it, Load fails.
func Load(ctx context.Context, opts Options) (*Inventory, error) {
	l := newLoader(opts.Config)
	if err := l.keys.load(ctx, slices.Concat(opts.VaultPasswordFiles, l.config.VaultPasswordFiles)); err != nil {
		return nil, err
	}
	sources := opts.Sources
	if len(sources) == 0 {
		sources = l.config.Inventory
	}
	if len(sources) == 0 {
		if _, err := os.Stat(defaultSource); err != nil {
			return nil, errors.New("no inventory: name one with -i, or in ansible.cfg")
		}
		sources = []string{defaultSource}
	}
	for _, source := range sources {
		if err := l.loadSource(ctx, home.Expand(source)); err != nil {
			return nil, err
		}
	}
	for _, argument := range opts.ExtraVars {
		if err := l.loadExtraVars(argument); err != nil {
			return nil, err
		}
	}
	l.warnOfPlaybookVars()
	return l.finish()
}

func newLoader(config *Config) *loader {
	inv := &Inventory{
		hostByName: map[string]*Host{}, groupByName: map[string]*group{},
		extra: variables{}, warned: map[string]bool{},
	}
	if config != nil {
		inv.config = *config
	}
	inv.secrets, inv.groupLists = sync.OnceValue(inv.findSecrets), sync.OnceValue(inv.listGroups)
	inv.ensureGroup(allGroup).addChild(inv.ensureGroup(ungroupedGroup), origin{})
	return &loader{Inventory: inv, encrypted: map[string]bool{}}
}

func (l *loader) finish() (*Inventory, error) {
	if err := l.reconcile(); err != nil {
		return nil, err
	}
	for _, dir := range l.varsDirs {
		if err := l.loadVarsDir(dir); err != nil {
			return nil, err
		}
	}
	l.shareInheritance()
	l.openShift = l.groupByName["OSEv3"] != nil || slices.ContainsFunc(l.definitions, namesOpenShift)
	return l.Inventory, nil
}

func (l *loader) loadSource(ctx context.Context, source string) error {
	info, err := os.Stat(source)
	switch {
	case err != nil && strings.Contains(source, ","):
		return l.loadHostList(source)
	case err != nil:
		return pathError(err)
	case info.IsDir():
		l.varsDirs = append(l.varsDirs, source)
		return walk(source, l.config.ignores, func(path string) error { return l.loadFile(ctx, path) })
	}
	l.varsDirs = append(l.varsDirs, filepath.Dir(source))
	return l.loadFile(ctx, source)
}

func (l *loader) loadHostList(list string) error {
	l.source = ""
	for _, entry := range splitList(list) {
		if strings.Contains(entry, "/") {
			return fmt.Errorf("%q is no host name; give each inventory file its own -i", entry)
		}
		if err := l.addHosts(l.ensureGroup(ungroupedGroup), entry, nil, origin{file: "-i"}); err != nil {
			return err
		}
	}
	return nil
}

func (l *loader) loadFile(ctx context.Context, path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return pathError(err)
	}
	if l.source, err = filepath.Abs(path); err != nil {
		return err
	}
	if err := l.loadScript(ctx, path, info); !errors.Is(err, errNotProgram) {
		return err
	}
	text, err := l.readDecrypted(path)
	switch {
	case err != nil:
		return err
	case strings.HasPrefix(text, "#!/"):
		return fmt.Errorf("%s: this inventory script is not executable", path)
	case filepath.Ext(path) == ".toml":
		return fmt.Errorf("%s: TOML inventories are not read; %s", path, useListing)
	}
	return l.parse(path, text)
}

// yamlStart matches a first line that can open a YAML inventory but no INI one.
var yamlStart = regexp.MustCompile(`^(---|%YAML|\{|- |[^=\[:#]+:(\s|$))`)

// parse picks the format by content. Ansible tries YAML and then INI, to the same
// effect for valid files; choosing first keeps a broken file's error to the point.
func (l *loader) parse(file, text string) error {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' || line[0] == ';' {
			continue
		}
		if yamlStart.MatchString(line) {
			return l.parseYAML(file, text)
		}
		break
	}
	return l.parseINI(file, text)
}
