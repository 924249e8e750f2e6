package pyliteral

import (
	"encoding/json"
	"math/big"
	"strconv"
	"strings"
)

// maxDigits is where Python too refuses an integer: conversion is quadratic.
const maxDigits = 4300

// Int reads an integer with an optional sign and base prefix; a bare leading
// zero means octal. One too large for an int comes back as a json.Number.
func Int(text string) (any, bool) {
	if n, err := strconv.ParseInt(text, 0, 0); err == nil {
		return int(n), true
	}
	if len(text) > maxDigits {
		return nil, false
	}
	n, ok := new(big.Int).SetString(text, 0)
	if !ok {
		return nil, false
	}
	return json.Number(n.String()), true
}

func (p *parser) number() any {
	sign := ""
	if p.take("-") {
		sign = "-"
	} else {
		p.take("+")
	}
	p.skipSpace()
	end := strings.IndexAny(p.rest, " \t\f,:)]}#")
	if end < 0 {
		end = len(p.rest)
	}
	word := p.rest[:end]
	p.rest = p.rest[end:]
	if word == "" || !strings.ContainsAny(word[:1], "0123456789.") {
		return p.fail(ErrNotLiteral)
	}
	if !strings.ContainsAny(word, "xX") && strings.ContainsAny(word, ".eE") {
		if f, err := strconv.ParseFloat(sign+word, 64); err == nil {
			return f
		}
		return p.fail(ErrNotLiteral)
	}
	oldOctal := word[0] == '0' && !strings.ContainsAny(word, "xXoObB") && strings.Trim(word, "0_") != ""
	if n, ok := Int(sign + word); ok && !oldOctal {
		return n
	}
	return p.fail(ErrNotLiteral)
}

func (p *parser) atString() bool {
	p.skipSpace()
	quote := strings.IndexAny(p.rest[:min(3, len(p.rest))], `'"`)
	if quote < 0 {
		return false
	}
	switch strings.ToLower(p.rest[:quote]) {
	case "", "r", "u", "b", "br", "rb":
		return true
	}
	return false
}

// strings reads adjacent string literals, which Python joins unless they mix bytes and text.
func (p *parser) strings() string {
	var out strings.Builder
	isBytes := func() bool { return strings.ContainsAny(p.rest[:strings.IndexAny(p.rest, `'"`)], "bB") }
	for kind := isBytes(); p.err == nil && p.atString() && isBytes() == kind; {
		start := strings.IndexAny(p.rest, `'"`)
		raw := strings.ContainsAny(p.rest[:start], "rR")
		quote := p.rest[start : start+1]
		if triple := strings.Repeat(quote, 3); strings.HasPrefix(p.rest[start:], triple) {
			quote = triple
		}
		p.rest = p.rest[start+len(quote):]
		p.stringBody(&out, quote, raw)
	}
	return out.String()
}

func (p *parser) stringBody(out *strings.Builder, quote string, raw bool) {
	for p.err == nil && !strings.HasPrefix(p.rest, quote) {
		switch {
		case len(p.rest) < 2:
			p.fail(ErrNotLiteral)
		case p.rest[0] != '\\':
			out.WriteByte(p.rest[0])
			p.rest = p.rest[1:]
		case raw || !strings.ContainsAny(p.rest[1:2], `\'"abfnrtvxuU01234567`):
			out.WriteString(p.rest[:2])
			p.rest = p.rest[2:]
		default:
			out.WriteRune(p.escape())
		}
	}
	p.rest = strings.TrimPrefix(p.rest, quote)
}

func (p *parser) escape() rune {
	// Go wants exactly three octal digits; Python takes one to three.
	digits := p.rest[1:min(4, len(p.rest))]
	if digits = strings.TrimSuffix(digits, strings.TrimLeft(digits, "01234567")); digits != "" {
		code, _ := strconv.ParseInt(digits, 8, 32)
		p.rest = p.rest[1+len(digits):]
		return rune(code)
	}
	r, _, rest, err := strconv.UnquoteChar(p.rest, p.rest[1])
	if err != nil {
		p.fail(ErrNotLiteral)
	}
	p.rest = rest
	return r
}
