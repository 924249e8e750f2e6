package shell

import (
	"fmt"
	"strings"
	"time"

	"nodelift/internal/practice/sim"
)

var sleep = WithOptions("", 1, func(p *Process, o Options) error {
	d, err := Seconds(o.Operands[0])
	if err != nil {
		return err
	}
	return sim.Sleep(p.Context, d)
})

var id = WithOptions("u g n", 0, func(p *Process, o Options) error {
	switch name, id := identity(p.FS.Root); {
	case len(o.Operands) > 0:
		return Refusef("other users")
	case o.Has("n"):
		p.Linef("%s", name)
	case o.Has("u") || o.Has("g"):
		p.Linef("%d", id)
	default:
		p.Linef("uid=%[1]d(%[2]s) gid=%[1]d(%[2]s) groups=%[1]d(%[2]s)", id, name)
	}
	return nil
})

// date prints UTC, the time zone of every host.
var date = WithOptions("u|utc", 0, func(p *Process, o Options) error {
	now := time.Now().UTC()
	format, ok := strings.CutPrefix(append(o.Operands, "+"+now.Format(time.UnixDate))[0], "+")
	if !ok {
		return Refusef("setting the clock")
	}
	line, err := FillIn(format, directive, map[string]any{
		"s": now.Unix(), "N": fmt.Sprintf("%09d", now.Nanosecond()), "z": "+0000", "Z": "UTC",
		"Y": now.Year(), "m": now.Format("01"), "d": now.Format("02"), "F": now.Format(time.DateOnly),
		"H": now.Format("15"), "M": now.Format("04"), "S": now.Format("05"), "T": now.Format(time.TimeOnly),
	})
	if err == nil {
		p.Linef("%s", line)
	}
	return err
})
