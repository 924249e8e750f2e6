package shell

import (
	"io"

	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"
)

// Terminal says whether a process's standard input is a terminal, and on what terms.
type Terminal int

// An Interactive shell has job control, so what it starts with & is in the Background.
// The kernel stops such a process when it reads or configures the terminal.
const (
	NoTerminal Terminal = iota
	Interactive
	Foreground
	Background
)

// jobVariable is set within the jobs of an interactive shell.
const jobVariable = "__job"

func markJobs(file *syntax.File) {
	syntax.Walk(file, func(node syntax.Node) bool {
		statement, ok := node.(*syntax.Stmt)
		if !ok || !statement.Background {
			return true
		}
		mark := &syntax.Assign{Name: &syntax.Lit{Value: jobVariable}, Value: &syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{Value: "1"}}}}
		statement.Cmd = &syntax.Block{Stmts: []*syntax.Stmt{{Cmd: &syntax.CallExpr{Assigns: []*syntax.Assign{mark}}}, {Cmd: statement.Cmd}}}
		return false
	})
}

// handedOn is the terminal of a command that a shell starts, given the shell's own input.
func (t Terminal) handedOn(input io.Reader, state interp.HandlerContext) Terminal {
	switch {
	case t == NoTerminal || state.Stdin != input:
		return NoTerminal
	case state.Env.Get(jobVariable).IsSet():
		return Background
	}
	return max(t, Foreground)
}
