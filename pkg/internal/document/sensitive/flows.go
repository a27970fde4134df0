package sensitive

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// flows follows expressions and Flux's variables from a secret's place back to where their values are written.
// A reference is known by its name alone, such as params.db or vars.login, whichever component has it.
type flows struct {
	// definitions holds what can be read, by reference.
	definitions map[string][]definition
	// reached holds the references that end up in a secret's place, and what that says. due are still to be followed.
	reached map[string]meaning
	due     []string
}

type definition struct {
	value any
	at    site
}

// readAs gives, for the keys below which values are defined, how a reference to one starts.
var readAs = map[string]string{"parameters": "params", "vars": "vars", "outputs": "outputs", "substitute": "substitute"}

// define notes a field that a reference can read. One that names a field of it, as in params.db.login, reads only that.
func (s *search) define(value any, at site) {
	if at.at.parent == nil || readAs[at.at.parent.key] == "" {
		return
	}
	reference := readAs[at.at.parent.key] + "." + at.at.key
	s.defineAs(reference, value, at, longestReference)
	if schema, ok := value.(map[string]any); ok && schema["default"] != nil {
		s.defineAs(reference, schema["default"], at.field(schema, "default"), longestReference)
	}
}

// longestReference is how many fields of a value a reference tells apart.
const longestReference = 2

func (s *search) defineAs(reference string, value any, at site, levels int) {
	s.definitions[reference] = append(s.definitions[reference], definition{value, at})
	if fields, ok := value.(map[string]any); ok && levels > 0 && len(reference) <= longestName {
		for key, field := range fields {
			s.defineAs(reference+"."+key, field, at.field(fields, key).named(key), levels-1)
		}
	}
}

func (s *search) reach(reference string, as meaning) {
	as = min(as, password)
	if as > s.reached[reference] {
		s.reached[reference] = as
		s.due = append(s.due, reference)
	}
}

// follow notes the values that the references lead to.
func (s *search) follow() {
	for len(s.due) > 0 {
		reference := s.due[0]
		s.due = s.due[1:]
		for _, o := range s.definitions[reference] {
			o.at.says = s.reached[reference]
			s.flowing(o.value, o.at)
		}
	}
}

func (s *search) flowing(value any, at site) {
	switch v := value.(type) {
	case map[string]any:
		// Of a parameter's schema, only the values count.
		_, typed := v["type"].(string)
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if !typed && v["default"] == nil || slices.Contains(holders, key) {
				s.flowing(v[key], at.field(v, key))
			}
		}
	case []any:
		for i, item := range v {
			s.flowing(item, at.item(v, i))
		}
	case json.Number:
		s.judge(v.String(), KindFlow, at)
	case string:
		s.judge(s.withoutExpressions(v), KindFlow, at)
	}
}

var (
	standIn = regexp.MustCompile(`\$__(\d+)__`)
	// read leaves the operator in a group of its own, and a method's name in the path.
	read     = regexp.MustCompile(`\b(params|vars|outputs)((?:\.\??\w+|\[\??["'][^"']*["']\])+)(\(|\s*(?:==|!=|\?))?`)
	pathKey  = regexp.MustCompile(`[\w-]+`)
	variable = regexp.MustCompile(`\$\{(\w+)`)
	// literal is a text that an expression can give: one that is no operand of a comparison, an index or a method.
	literal = regexp.MustCompile(`(?:^|[?:]|orValue\()\s*(?:"([^"]+)"|'([^']+)')\s*(?:$|[:)])`)
)

// withoutExpressions puts a plain word in the place of each expression, so that the text around it can be read.
func (s *search) withoutExpressions(text string) string {
	s.expressions = nil
	if !strings.Contains(text, "${{") {
		return text
	}
	var out strings.Builder
	for {
		before, after, _ := strings.Cut(text, "${{")
		expression, rest, closed := strings.Cut(after, "}}")
		if !closed {
			return out.String() + text
		}
		out.WriteString(before + "$__" + strconv.Itoa(len(s.expressions)) + "__")
		s.expressions = append(s.expressions, strings.TrimSpace(expression))
		text = rest
	}
}

// reads reports whether a value is made by expressions, and follows them and its variables.
func (s *search) reads(value string, at site) bool {
	if !strings.Contains(value, "$") {
		return false
	}
	standIns := standIn.FindAllStringSubmatch(value, -1)
	// Beside other text, a name may be made of what would pass for a secret alone.
	if at.says == ambiguous && (len(standIns) != 1 || standIns[0][0] != value) {
		return len(standIns) > 0
	}
	for _, match := range variable.FindAllStringSubmatch(value, -1) {
		s.reach("substitute."+match[1], at.says)
	}
	for _, match := range standIns {
		if i, _ := strconv.Atoi(match[1]); i < len(s.expressions) {
			// Each is read once, even if its own text names it.
			source := s.expressions[i]
			s.expressions[i] = ""
			s.expression(source, at)
		}
	}
	return len(standIns) > 0
}

func (s *search) expression(source string, at site) {
	for _, match := range read.FindAllStringSubmatch(source, -1) {
		keys := pathKey.FindAllString(match[2], -1)
		if match[3] == "(" {
			keys = keys[:max(0, len(keys)-1)]
		} else if match[3] != "" {
			// A condition only chooses the value.
			continue
		}
		s.reach(match[1]+"."+strings.Join(keys[:min(len(keys), 1+longestReference)], "."), at.says)
	}
	// Two literals can share the colon between them.
	for _, match := range literal.FindAllStringSubmatch(strings.ReplaceAll(source, " : ", " :: "), -1) {
		if text := match[1] + match[2]; !isPlaceholder(text) {
			s.judge(text, KindText, at)
		}
	}
}
