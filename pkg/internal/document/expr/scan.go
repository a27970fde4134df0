package expr

import (
	"strings"

	"github.com/stackbridge/stackbridge/pkg/internal/document/fault"
)

const (
	opening = "${{"
	closing = "}}"
)

// scan splits s into literal texts and the expressions between them.
func scan(s string) (texts, sources []string, err error) {
	var text strings.Builder
	for balanced := true; ; {
		before, after, found := strings.Cut(s, opening)
		if !found {
			return append(texts, text.String()+s), sources, nil
		}
		if literal, escaped := strings.CutSuffix(before, "$"); escaped {
			text.WriteString(literal + opening)
			s = after
			continue
		}
		end := -1
		if balanced {
			end = endOfExpression(after)
		}
		if end < 0 {
			// CEL will say what is wrong. To search to the end again for each further one would take quadratic time.
			balanced = false
			end = strings.Index(after, closing)
		}
		if end < 0 {
			return nil, nil, fault.New("%s has no closing %s", opening, closing).Fix("write $%[1]s for a literal %[1]s", opening)
		}
		texts = append(texts, text.String()+before)
		sources = append(sources, strings.TrimSpace(after[:end]))
		text.Reset()
		s = after[end+len(closing):]
	}
}

// endOfExpression finds the first }} outside CEL's strings and maps, or gives -1.
func endOfExpression(s string) int {
	depth := 0
	for i := 0; i < len(s); i++ {
		switch s[i] {
		case '"', '\'':
			i = endOfString(s, i)
		case '{':
			depth++
		case '}':
			if depth == 0 && strings.HasPrefix(s[i:], closing) {
				return i
			}
			depth = max(depth-1, 0)
		}
	}
	return -1
}

// endOfString gives the last byte of the CEL string that opens at start.
func endOfString(s string, start int) int {
	quote := s[start : start+1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(s[start:], triple) {
		quote = triple
	}
	raw := start > 0 && (s[start-1] == 'r' || s[start-1] == 'R')
	for i := start + len(quote); i < len(s); i++ {
		if strings.HasPrefix(s[i:], quote) {
			return i + len(quote) - 1
		}
		if s[i] == '\\' && !raw {
			i++
		}
	}
	return len(s)
}
