package rendered

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
)

// listKeys has the fields that tell the items of a list apart, where that is not only their name. The first that does so counts.
var listKeys = map[string][]string{
	"ports":                     {"name", "containerPort", "port"},
	"volumeMounts":              {"mountPath"},
	"volumeDevices":             {"devicePath"},
	"volumeClaimTemplates":      {"metadata.name"},
	"hostAliases":               {"ip"},
	"topologySpreadConstraints": {"topologyKey"},
	"tolerations":               {"key"},
	"matchExpressions":          {"key"},
	"items":                     {"key", "path"},
	"rules":                     {"host", "alert", "record"},
	"paths":                     {"path"},
	"endpoints":                 {"port"},
}

// unordered are the lists whose order means nothing.
var unordered = strings.Fields(`containers ports volumes volumeMounts volumeDevices hostAliases imagePullSecrets tolerations
	topologySpreadConstraints matchExpressions items subjects verbs apiGroups resources resourceNames accessModes finalizers`)

func (c *fieldChanges) addItems(path string, was, is []any) {
	field := path[strings.LastIndex(path, ".")+1:]
	for _, key := range slices.Concat(listKeys[field], []string{"name"}) {
		if key := strings.Split(key, "."); tellsApart(was, key) && tellsApart(is, key) {
			c.addByKey(path, key, was, is)
			return
		}
	}
	content := func(item any) string { return string(plain.Encode(revealed(item))) }
	old, present := mapItems(was, content), mapItems(is, content)
	if slices.Contains(unordered, field) {
		matches := match(old, present, c.alike)
		for _, i := range unmatched(len(was), matches) {
			c.addItem(fmt.Sprintf("%s[%d]", path, i), was[i], plain.Absent)
		}
		for i, item := range is {
			c.addItem(fmt.Sprintf("%s[%d]", path, i), itemAt(was, matches[i]), item)
		}
		return
	}
	for _, step := range align(old, present) {
		for n := range max(step.I2-step.I1, step.J2-step.J1) {
			place := step.J1 + n
			if place >= step.J2 {
				place = step.I1 + n
			}
			c.addItem(fmt.Sprintf("%s[%d]", path, place), itemAt(was[:step.I2], step.I1+n), itemAt(is[:step.J2], step.J1+n))
		}
	}
}

func itemAt(items []any, i int) any {
	if i < 0 || i >= len(items) {
		return plain.Absent
	}
	return items[i]
}

func tellsApart(items []any, key []string) bool {
	seen := map[string]bool{"": true}
	for _, item := range items {
		name := realAt(item, key...)
		if seen[name] {
			return false
		}
		seen[name] = true
	}
	return true
}

// addItem keeps an item that comes or goes in one piece.
func (c *fieldChanges) addItem(path string, was, is any) {
	if was == plain.Absent || is == plain.Absent {
		c.addWhole(path, was, is)
	} else {
		c.add(path, was, is)
	}
}

func (c *fieldChanges) addByKey(path string, key []string, was, is []any) {
	keyOf := func(item any) string { return realAt(item, key...) }
	matches := match(mapItems(was, keyOf), mapItems(is, keyOf), c.alike)
	for _, i := range unmatched(len(was), matches) {
		c.addItem(path+"["+shownAt(was[i], key...)+"]", was[i], plain.Absent)
	}
	var places []int
	labels := map[int]string{}
	for i, item := range is {
		old := itemAt(was, matches[i])
		label := textOf(shown(hideLike(at(item, key...), at(old, key...))))
		c.addItem(path+"["+label+"]", old, item)
		if matches[i] >= 0 {
			places = append(places, matches[i])
			labels[matches[i]] = label
		}
	}
	if !slices.IsSorted(places) && !slices.Contains(unordered, path[strings.LastIndex(path, ".")+1:]) {
		list := func(places []int) []byte {
			return plain.Encode(mapItems(places, func(i int) string { return labels[i] }))
		}
		order := v1alpha1.RenderedField{Path: path, From: list(slices.Sorted(slices.Values(places))), To: list(places), Reordered: true}
		c.found = append(c.found, order)
	}
}
