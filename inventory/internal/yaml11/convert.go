package yaml11

import (
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"

	"nodelift/inventory/internal/pyliteral"
)

type converter struct{ aliased int }

// place is what a node inherits from those around it.
type place struct {
	depth           int
	inAlias, unsafe bool
}

func (c *converter) convert(from *yaml.Node, at place) (Node, error) {
	if at.depth++; at.depth > pyliteral.MaxDepth {
		return Node{}, &Error{from.Line, pyliteral.ErrTooDeep.Error()}
	}
	at.unsafe = at.unsafe || from.Tag == "!unsafe"
	switch from.Kind {
	case yaml.AliasNode:
		if !at.inAlias {
			if c.count(from, at.depth); c.aliased > MaxAliased {
				return Node{}, &Error{from.Line, fmt.Sprintf("aliases expand to more than %d values", MaxAliased)}
			}
		}
		at.inAlias = true
		return c.convert(from.Alias, at)
	case yaml.ScalarNode:
		return scalar(from, at.unsafe)
	case yaml.MappingNode:
		return c.mapping(from, at)
	}
	list := Node{Kind: List, Line: from.Line, Items: make([]Node, len(from.Content))}
	for i, item := range from.Content {
		var err error
		if list.Items[i], err = c.convert(item, at); err != nil {
			return Node{}, err
		}
	}
	return list, nil
}

// count sizes an alias before any memory is spent on it.
func (c *converter) count(n *yaml.Node, depth int) {
	if c.aliased++; c.aliased > MaxAliased || depth > pyliteral.MaxDepth {
		return
	}
	if n.Alias != nil {
		c.count(n.Alias, depth+1)
	}
	for _, child := range n.Content {
		c.count(child, depth+1)
	}
}

func (c *converter) mapping(from *yaml.Node, at place) (Node, error) {
	var merged, own []Pair
	for entry := range slices.Chunk(from.Content, 2) {
		key, err := c.convert(entry[0], place{depth: at.depth, inAlias: at.inAlias})
		if err != nil {
			return Node{}, err
		}
		if key.Kind == List || key.Kind == Map {
			return Node{}, &Error{key.Line, "a key is not plain text; a value that starts with {{ needs quotes"}
		}
		value, err := c.convert(entry[1], at)
		if err != nil {
			return Node{}, err
		}
		if entry[0].Tag != "!!merge" {
			own = append(own, Pair{key, value})
			continue
		}
		sources := value.Items
		if value.Kind != List {
			sources = []Node{value}
		}
		for _, source := range slices.Backward(sources) {
			if source.Kind != Map {
				return Node{}, &Error{key.Line, "<< merges only mappings"}
			}
			merged = append(merged, source.Pairs...)
		}
	}
	return Node{Kind: Map, Line: from.Line, Pairs: lastWins(append(merged, own...))}, nil
}

// lastWins keeps each key in its first position with its last value, like a Python dict.
func lastWins(pairs []Pair) []Pair {
	position := make(map[any]int, len(pairs))
	unique := pairs[:0]
	for _, pair := range pairs {
		if i, seen := position[pair.Key.Value]; seen {
			unique[i] = pair
			continue
		}
		position[pair.Key.Value] = len(unique)
		unique = append(unique, pair)
	}
	return unique
}
