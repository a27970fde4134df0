package importer

import (
	"cmp"
	"net/netip"
	"net/url"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/internal/movein/draft"
)

// stageWords are how people commonly mark a stage in a name.
var stageWords = strings.Fields("dev develop development test qa uat stage staging stg preprod prod production prd")

// generatedSuffix is the hash that kustomize appends to the names of the Secrets and ConfigMaps that it generates.
var generatedSuffix = regexp.MustCompile(`-[bcdfghkmt24-9]{10}$`)

func words(name string) []string { return strings.Split(draft.Legal(name), "-") }

func withoutWords(name string, unwanted []string) string {
	return strings.Join(slices.DeleteFunc(words(name), func(word string) bool { return slices.Contains(unwanted, word) }), "-")
}

// marks lists the words that tell s from the other stages.
func (s *stage) marks(stages []*stage) []string {
	own := func(s *stage) []string { return words(s.name + "-" + s.namespace) }
	return slices.DeleteFunc(own(s), func(word string) bool {
		return !slices.ContainsFunc(stages, func(other *stage) bool { return !slices.Contains(own(other), word) })
	})
}

// stackName is what the namespaces have in common.
func stackName(stages []*stage) string {
	first := stages[0]
	unwanted := slices.Concat(first.marks(stages), stageWords)
	if name := withoutWords(strings.TrimPrefix(first.namespace, first.Tenant+"--"), unwanted); name != "" {
		return name
	}
	if len(first.components) == 1 {
		return draft.Names{}.Take(cmp.Or(withoutWords(first.components[0].from.Name, stageWords), "app"))
	}
	return "app"
}

// aliases lists what an object of s may be called in the Stack, from its own name to the least of it.
func (s *stage) aliases(name string, marks []string, fallback string) []string {
	bare := draft.Legal(generatedSuffix.ReplaceAllString(name, ""))
	local := strings.TrimSuffix(strings.TrimPrefix(bare, draft.Legal(s.namespace)+"-"), "-"+draft.Legal(s.namespace))
	all := []string{draft.Legal(name), bare, local, withoutWords(bare, marks), withoutWords(local, slices.Concat(marks, stageWords))}
	for i := range all {
		all[i] = cmp.Or(all[i], fallback)
	}
	return all
}

// identity is equal for what is the same component in several stages.
type identity struct {
	typ, alias string
	// nth tells apart the objects of a stage that have the same name in different namespaces.
	nth int
}

// identify gives each component that of its aliases which the most stages have.
func identify(stages []*stage, stack string) map[*component]identity {
	aliases, votes := map[*component][]string{}, map[identity][]*stage{}
	for _, s := range stages {
		marks := s.marks(stages)
		for _, c := range s.components {
			aliases[c] = s.aliases(c.from.Name, marks, stack)
			for _, alias := range aliases[c] {
				id := identity{typ: c.typ, alias: alias}
				votes[id] = slices.Compact(append(votes[id], s))
			}
		}
	}
	ids := map[*component]identity{}
	for _, s := range stages {
		used := map[identity]bool{}
		// The shorter name comes first, so api is not robbed of its own by api-dev.
		byLength := func(a, b *component) int { return len(a.from.Name) - len(b.from.Name) }
		for _, c := range slices.SortedStableFunc(slices.Values(s.components), byLength) {
			id := identity{typ: c.typ, alias: aliases[c][0]}
			for _, alias := range aliases[c] {
				if other := (identity{typ: c.typ, alias: alias}); !used[other] && len(votes[other]) > len(votes[id]) {
					id = other
				}
			}
			for used[id] {
				id.nth++
			}
			used[id] = true
			ids[c] = id
		}
	}
	return ids
}

func nameComponents(stages []*stage, stack string) {
	ids, taken, given := identify(stages, stack), draft.Names{}, map[identity]string{}
	// Where types want the same name, a release has it, because it then needs no releaseName.
	for _, typ := range []string{typeHelm, typeKustomize, typeSecret, typeManifests} {
		for _, s := range stages {
			for _, c := range s.components {
				if id := ids[c]; c.typ == typ && given[id] == "" {
					given[id] = taken.Take(id.alias, id.alias+"-"+typ)
				}
				c.name = given[ids[c]]
			}
		}
	}
}

// nameSources gives a source the name that its equal has in an earlier stage, or else that which its readers read there.
func nameSources(stages []*stage) {
	taken := draft.Names{}
	var earlier []*component
	for _, s := range stages {
		readers := slices.DeleteFunc(slices.Clone(s.components), func(c *component) bool { return c.source == nil })
		used := draft.Names{}
		give := func(c *component, name string) {
			used[name] = true
			for _, other := range readers {
				if reflect.DeepEqual(other.source.fields(), c.source.fields()) {
					other.source.name = name
				}
			}
		}
		for _, alike := range []func(a, b *component) bool{
			func(a, b *component) bool { return reflect.DeepEqual(a.source.fields(), b.source.fields()) },
			func(a, b *component) bool { return a.name == b.name && a.source.typ == b.source.typ },
		} {
			for _, c := range readers {
				fits := func(e *component) bool { return c.source.name == "" && !used[e.source.name] && alike(c, e) }
				if i := slices.IndexFunc(earlier, fits); i >= 0 {
					give(c, earlier[i].source.name)
				}
			}
		}
		unwanted := slices.Concat(s.marks(stages), stageWords)
		for _, c := range readers {
			if from := c.source; from.name == "" {
				wanted := cmp.Or(withoutWords(from.wanted, unwanted), draft.Legal(from.typ))
				give(c, taken.Take(wanted, wanted+"-"+c.name))
			}
		}
		earlier = append(earlier, readers...)
	}
}

// nameFromURL names a repository after the end of its path, or else after its host.
func nameFromURL(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	if last := draft.Legal(strings.TrimSuffix(path.Base(u.Path), ".git")); last != "" {
		return last
	}
	if _, err := netip.ParseAddr(u.Hostname()); err == nil {
		return "charts"
	}
	first, _, _ := strings.Cut(u.Hostname(), ".")
	return first
}
