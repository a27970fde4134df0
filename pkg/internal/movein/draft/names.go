package draft

import (
	"fmt"
	"regexp"
	"strings"
)

var separators = regexp.MustCompile(`[^a-z0-9]+`)

// Legal leaves only letters, digits and single inner dashes. Kubernetes' names may hold dots and double dashes.
func Legal(name string) string {
	return strings.Trim(separators.ReplaceAllString(strings.ToLower(name), "-"), "-")
}

// Names are those that are taken.
type Names map[string]bool

// Take gives the first of the wanted names that is free, or else numbers the last. The name is legal, and short enough.
func (n Names) Take(wanted ...string) string {
	const most = 63
	for i := 0; ; i++ {
		name, suffix := Legal(wanted[min(i, len(wanted)-1)]), ""
		if i >= len(wanted) {
			suffix = fmt.Sprint("-", i-len(wanted)+2)
		}
		name = strings.TrimRight(name[:min(len(name), most-len(suffix))], "-") + suffix
		if !n[name] {
			n[name] = true
			return name
		}
	}
}
