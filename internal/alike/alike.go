// Package alike gathers what can be said once.
package alike

// Groups returns the items that share a key together. Groups and their items keep the given order.
func Groups[Group ~[]T, T any, Key comparable](items Group, key func(T) Key) (groups []Group) {
	place := map[Key]int{}
	for _, item := range items {
		k := key(item)
		if _, seen := place[k]; !seen {
			place[k], groups = len(groups), append(groups, nil)
		}
		groups[place[k]] = append(groups[place[k]], item)
	}
	return groups
}
