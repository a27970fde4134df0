package sensitive

import (
	"iter"
	"regexp"
	"strings"
)

// setting is a line of an env, properties or YAML file. Its groups are the value: as it stands, and without its quotes or a comment.
var setting = regexp.MustCompile(`^(?:export\s+)?[\w.-]+\s*(?:=|:\s)\s*((?:"(.*)"|'(.*)'|(.*?))(?:\s+#.*)?)$`)

// Forms gives what a text may show of a Secret's value: the whole, each line, each setting's value, and what the detector finds within.
// Some come twice. shown is what becomes of a line on its way into that text.
func Forms(value string, shown func(line string) string) iter.Seq[string] {
	return func(yield func(string) bool) {
		if IsBinary(value) {
			yield(value)
			return
		}
		if !yieldWithFindings(yield, value) {
			return
		}
		for part := range strings.Lines(value) {
			part = shown(strings.TrimSpace(part))
			if !yieldWithFindings(yield, part) {
				return
			}
			for _, group := range setting.FindStringSubmatch(part) {
				if !yield(group) {
					return
				}
			}
		}
	}
}

func yieldWithFindings(yield func(string) bool, text string) (more bool) {
	if !yield(text) {
		return false
	}
	for _, f := range Find(text) {
		if !yield(f.Value) {
			return false
		}
	}
	return true
}
