package yaml11

import (
	"encoding/json"
	"strconv"
	"strings"

	"nodelift/inventory/internal/pyliteral"
)

// In Ansible's JSON, an object with one of these keys alone stands for a tagged value.
const (
	VaultKey  = "__ansible_vault"
	UnsafeKey = "__ansible_unsafe"
)

// jsonReader exists because YAML 1.1 is no superset of JSON: 1e3 and surrogate pairs differ.
type jsonReader struct {
	*json.Decoder
	text   string
	offset int64
	line   int
}

func parseJSON(text string) (Node, error) {
	r := jsonReader{Decoder: json.NewDecoder(strings.NewReader(text)), text: text, line: 1}
	r.UseNumber()
	return r.node(1)
}

func (r *jsonReader) node(depth int) (Node, error) {
	token, err := r.Token()
	if err != nil {
		return Node{}, err
	}
	r.line += strings.Count(r.text[r.offset:r.InputOffset()], "\n")
	r.offset = r.InputOffset()
	if depth > pyliteral.MaxDepth {
		return Node{}, &Error{r.line, pyliteral.ErrTooDeep.Error()}
	}
	node := Node{Kind: Scalar, Line: r.line, Value: token}
	switch token := token.(type) {
	case nil:
		node.Kind = Null
	case bool:
		node.Text = strconv.FormatBool(token)
	case string:
		node.Text = token
	case json.Number:
		node.Text = token.String()
		if n, ok := pyliteral.Int(node.Text); ok {
			node.Value = n
		} else {
			node.Value, _ = token.Float64() // overflow gives infinity, as in Python
		}
	case json.Delim:
		return r.container(token, depth)
	}
	return node, nil
}

func (r *jsonReader) container(opener json.Delim, depth int) (Node, error) {
	node := Node{Kind: List, Line: r.line}
	for r.More() {
		item, err := r.node(depth + 1)
		if err != nil {
			return Node{}, err
		}
		node.Items = append(node.Items, item)
	}
	if _, err := r.Token(); err != nil || opener == '[' {
		return node, err
	}
	pairs := make([]Pair, len(node.Items)/2)
	for i := range pairs {
		pairs[i] = Pair{node.Items[2*i], node.Items[2*i+1]}
	}
	if len(pairs) == 1 && pairs[0].Value.Kind == Scalar {
		switch value := pairs[0].Value; pairs[0].Key.Text {
		case VaultKey:
			value.Value = Vault(value.Text)
			return value, nil
		case UnsafeKey:
			value.Value = Unsafe(value.Text)
			return value, nil
		}
	}
	return Node{Kind: Map, Line: node.Line, Pairs: lastWins(pairs)}, nil
}
