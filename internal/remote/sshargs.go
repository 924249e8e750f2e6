package remote

import (
	"fmt"
	"strings"
)

// commandLine is what the arguments of an ssh command say.
type commandLine struct {
	options    []directive // in order; short flags become the options they stand for
	configFile string      // -F
	forward    string      // -W
	operands   []string
}

const (
	flagsWithValue    = "BbcDEeFIiJLlmOoPpQRSWw"
	flagsWithoutValue = "1246AaCfGgKkMNnqsTtVvXxYy"
)

// parseCommandLine reads ssh's arguments. Flags that do not bear on reaching a host are skipped.
func parseCommandLine(args []string) (commandLine, error) {
	var c commandLine
	for i := 0; i < len(args); i++ {
		flags, isFlag := strings.CutPrefix(args[i], "-")
		if !isFlag {
			c.operands = append(c.operands, args[i])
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

func (c *commandLine) addFlag(flag, value string) error {
	keywords := map[string]string{
		"b": "bindaddress", "c": "ciphers", "I": "pkcs11provider", "i": "identityfile",
		"J": "proxyjump", "l": "user", "m": "macs", "p": "port", "P": "tag",
	}
	switch flag {
	case "F":
		c.configFile = value
	case "W":
		c.forward = value
	case "4":
		c.add("addressfamily", "inet")
	case "6":
		c.add("addressfamily", "inet6")
	case "o":
		d, err := parseDirective(value)
		if err != nil {
			return fmt.Errorf("after -o, %w", err)
		}
		if d.keyword != "" {
			c.options = append(c.options, d)
		}
	default:
		if keyword, ok := keywords[flag]; ok {
			c.add(keyword, value)
		}
	}
	return nil
}

// add gives an option unless its value is empty.
func (c *commandLine) add(keyword, value string) {
	if value != "" {
		c.options = append(c.options, directive{keyword: keyword, args: []string{value}, rest: value})
	}
}
