package jinja

import (
	"slices"
	"strings"

	"github.com/nikolalohinski/gonja/v2/tokens"
)

// gonja departs from Ansible's Jinja in a few places. They are mended here, between
// its lexer and its parser, with the help of these filters.
const (
	printFilter  = "_print"  // sees every value that is printed
	chooseFilter = "_choose" // picks one side of a conditional
	checkFilter  = "_check"  // fails if a list or dict holds a failure
	numberFilter = "_number" // keeps * from repeating text without bound, and % from taking it as zero
	loopFilter   = "_loop"   // charges a loop to the budget
	holdPrefix   = "_hold_"  // marks a filter that comes before a default

	maxNesting = 20
)

// A term is one token, or a bracketed group that has already been mended.
type term []*tokens.Token

func (t term) is(kind tokens.Type) bool { return len(t) == 1 && t[0].Type == kind }
func (t term) named(name string) bool   { return t.is(tokens.Name) && t[0].Val == name }

func (t term) isDefault() bool { return t.named("default") || t.named("d") }

func token(kind tokens.Type, text string) term { return term{{Type: kind, Val: text}} }

func parenthesised(inner ...term) term {
	return slices.Concat(token(tokens.LeftParenthesis, "("), slices.Concat(inner...), token(tokens.RightParenthesis, ")"))
}

// deferred puts expressions in a list, where gonja keeps a failure instead of raising it.
func deferred(inner ...term) term {
	return slices.Concat(token(tokens.LeftBracket, "["), slices.Concat(inner...), token(tokens.RightBracket, "]"))
}

func filter(name string) term {
	return slices.Concat(token(tokens.Pipe, "|"), token(tokens.Name, name))
}

type preparer struct {
	stream   *tokens.Stream
	names    []string // whatever may be a variable
	printing bool
	invalid  bool
}

// prepare mends a template's tokens and lists the names that it may look up.
func prepare(stream *tokens.Stream) (*tokens.Stream, []string, error) {
	p := preparer{stream: stream}
	var out term
	for !stream.End() && !p.invalid {
		next := stream.Next()
		out = append(out, next)
		switch p.printing = next.Type == tokens.VariableBegin; next.Type {
		case tokens.VariableBegin:
			terms, end := p.until(tokens.VariableEnd, 0)
			out = append(out, slices.Concat(parenthesised(p.conditional(terms, 0)), filter(printFilter), end)...)
		case tokens.BlockBegin:
			terms, end := p.until(tokens.BlockEnd, 0)
			out = append(out, slices.Concat(p.statement(terms), end)...)
		}
	}
	if p.invalid || stream.IsError() {
		return nil, nil, errSyntax
	}
	return tokens.NewStream([]*tokens.Token(append(out, stream.Current()))), p.names, nil
}

func (p *preparer) statement(terms []term) term {
	if slices.ContainsFunc(terms, func(t term) bool { return t.named("recursive") }) {
		p.invalid = true
	}
	if assign := slices.IndexFunc(terms, func(t term) bool { return t.is(tokens.Assign) }); assign > 0 {
		return slices.Concat(slices.Concat(terms[:assign+1]...), parenthesised(p.conditional(terms[assign+1:], 0)), filter(checkFilter))
	}
	return slices.Concat(terms...)
}

var closers = map[tokens.Type]tokens.Type{
	tokens.LeftParenthesis: tokens.RightParenthesis,
	tokens.LeftBracket:     tokens.RightBracket,
	tokens.LeftBrace:       tokens.RightBrace,
}

// until reads the terms before closer, and closer itself.
func (p *preparer) until(closer tokens.Type, depth int) (terms []term, end term) {
	comparing := false
	for !p.stream.End() && depth <= maxNesting && !p.invalid {
		next := term{p.stream.Next()}
		previous := token(tokens.Initial, "")
		if len(terms) > 0 {
			previous = terms[len(terms)-1]
		}
		switch kind := next[0].Type; kind {
		case closer:
			return terms, next
		case tokens.LeftParenthesis, tokens.LeftBracket, tokens.LeftBrace:
			inner, end := p.until(closers[kind], depth+1)
			next = p.group(previous, next, inner, end)
		case tokens.Multiply, tokens.Modulo:
			terms = append(terms, filter(numberFilter))
		case tokens.Power: // gonja's result is always a float
			p.invalid = true
		case tokens.Equals, tokens.Ne, tokens.LowerThan, tokens.LowerThanOrEqual, tokens.GreaterThan, tokens.GreaterThanOrEqual:
			p.invalid = p.invalid || comparing // gonja reads a < b < c as (a < b) < c
			comparing = true
		case tokens.And, tokens.Or, tokens.Comma, tokens.Colon:
			comparing = false
		case tokens.String:
			if p.printing { // Ansible takes backslashes literally there
				next[0].Val = strings.ReplaceAll(next[0].Val, `\`, `\\`)
			}
		case tokens.Name:
			comparing = comparing && !next.named("if") && !next.named("else")
			if n := len(terms) - 4; n > 0 && terms[n-1].is(tokens.Pipe) && terms[n].named("ansible") && previous.is(tokens.Dot) {
				terms = terms[:n] // ansible.builtin.bool is bool
			} else if !previous.is(tokens.Dot) && !previous.is(tokens.Pipe) {
				p.names = append(p.names, next[0].Val)
			}
			if last := len(terms) - 1; next.isDefault() && last > 0 && terms[last].is(tokens.Pipe) {
				holdLastFilter(terms[:last])
			}
		}
		terms = append(terms, next)
	}
	p.invalid = true
	return nil, nil
}

// holdLastFilter marks the filter, with or without arguments, that terms may end in.
func holdLastFilter(terms []term) {
	last := len(terms) - 1
	if len(terms[last]) > 1 {
		last--
	}
	if last > 0 && terms[last-1].is(tokens.Pipe) && terms[last].is(tokens.Name) {
		terms[last][0].Val = holdPrefix + terms[last][0].Val
	}
}

// group mends what stands between two brackets.
func (p *preparer) group(previous, opener term, inner []term, closer term) term {
	isSubscript := opener.is(tokens.LeftBracket) && endsOperand(previous)
	if isSubscript && len(inner) == 2 && inner[0].is(tokens.Subtraction) && inner[1][0].Val == "1" {
		// gonja does not find the last item of a list of one.
		return slices.Concat(deferred(inner[0], inner[1], token(tokens.Colon, ":")), deferred(token(tokens.Integer, "0")))
	}
	// These filters need not use their arguments, so an undefined one is no failure yet.
	isLazy := opener.is(tokens.LeftParenthesis) && (previous.isDefault() || previous.named("ternary"))
	out := opener
	for len(inner) > 0 {
		end := slices.IndexFunc(inner, func(t term) bool { return t.is(tokens.Comma) || t.is(tokens.Colon) || t.is(tokens.Assign) })
		var separator term
		if end < 0 {
			end = len(inner)
		} else {
			separator = inner[end]
		}
		part := p.conditional(inner[:end], 0)
		if isLazy && end > 0 && !separator.is(tokens.Assign) {
			part = deferred(part)
		}
		out = append(append(out, part...), separator...)
		inner = inner[min(end+1, len(inner)):]
	}
	out = append(out, closer...)
	if isSubscript || opener.is(tokens.LeftParenthesis) {
		return out
	}
	return parenthesised(out, filter(checkFilter))
}

func endsOperand(t term) bool {
	return len(t) > 1 || t.is(tokens.String) || t.is(tokens.Integer) || t.is(tokens.Name) && !t.named("if") && !t.named("else") && !t.named("elif")
}

// conditional turns "a if test else b", which gonja takes only as a whole
// {{ expression }}, into "[a, b] | _choose(test)", which it takes anywhere.
func (p *preparer) conditional(terms []term, depth int) term {
	at := slices.IndexFunc(terms, func(t term) bool { return t.named("if") })
	if p.invalid = p.invalid || depth > maxNesting; at < 0 || p.invalid {
		return slices.Concat(terms...)
	}
	test, otherwise := terms[at+1:], token(tokens.String, "")
	if i := slices.IndexFunc(test, func(t term) bool { return t.named("else") }); i >= 0 {
		test, otherwise = test[:i], p.conditional(test[i+1:], depth+1)
	}
	sides := deferred(parenthesised(terms[:at]...), token(tokens.Comma, ","), parenthesised(otherwise))
	return slices.Concat(sides, filter(chooseFilter), parenthesised(test...))
}
