package sshconfig

import (
	"fmt"
	"strings"
)

// CommandLine is what the arguments of an ssh command say.
type CommandLine struct {
	Options    []Directive // in order; short flags become the options they stand for
	ConfigFile string      // -F
	Forward    string      // -W
	Operands   []string
}

const (
	flagsWithValue    = "BbcDEeFIiJLlmOoPpQRSWw"
	flagsWithoutValue = "1246AaCfGgKkMNnqsTtVvXxYy"
)

// ParseCommandLine reads ssh's arguments. Flags that do not bear on reaching a host are skipped.
func ParseCommandLine(args []string) (CommandLine, error) {
	var c CommandLine
	for i := 0; i < len(args); i++ {
		flags, isFlag := strings.CutPrefix(args[i], "-")
		if !isFlag {
			c.Operands = append(c.Operands, args[i])
			continue
		}
		for flags != "" {
			flag, value := flags[:1], ""
			flags = flags[1:]
			switch {
			case strings.Contains(flagsWithoutValue, flag):
			case !strings.Contains(flagsWithValue, flag):
				return c, fmt.Errorf("ssh has no option %q", "-"+flag)
			case flags != "":
				value, flags = flags, ""
			case i+1 < len(args):
				i++
				value = args[i]
			default:
				return c, fmt.Errorf("-%s has no value", flag)
			}
			if err := c.addFlag(flag, value); err != nil {
				return c, err
			}
		}
	}
	return c, nil
}

func (c *CommandLine) addFlag(flag, value string) error {
	keywords := map[string]string{
		"b": "bindaddress", "c": "ciphers", "I": "pkcs11provider", "i": "identityfile",
		"J": "proxyjump", "l": "user", "m": "macs", "p": "port", "P": "tag",
	}
	switch flag {
	case "F":
		c.ConfigFile = value
	case "W":
		c.Forward = value
	case "4":
		c.Add("addressfamily", "inet")
	case "6":
		c.Add("addressfamily", "inet6")
	case "o":
		d, err := parseDirective(value)
		if err != nil {
			return fmt.Errorf("after -o, %w", err)
		}
		if d.Keyword != "" {
			c.Options = append(c.Options, d)
		}
	default:
		if keyword, ok := keywords[flag]; ok {
			c.Add(keyword, value)
		}
	}
	return nil
}

// Add gives an option unless its value is empty.
func (c *CommandLine) Add(keyword, value string) {
	if value != "" {
		c.Options = append(c.Options, Directive{Keyword: keyword, Args: []string{value}, Rest: value})
	}
}

// AddUser gives the user of "user@host", if there is one, and returns the host.
func (c *CommandLine) AddUser(destination string) (host string) {
	at := strings.LastIndex(destination, "@")
	c.Add("user", destination[:max(at, 0)])
	return destination[at+1:]
}
