package logs

import (
	"iter"
	"regexp"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
)

// setting is a line of an env, properties or YAML file. Its groups are the value: as it stands, and without its quotes or a comment.
var setting = regexp.MustCompile(`^(?:export\s+)?[\w.-]+\s*(?:=|:\s)\s*((?:"(.*)"|'(.*)'|(.*?))(?:\s+#.*)?)$`)

// formsOf gives what a log may show of a Secret's value: the whole, each line, each setting's value, and what the detector finds within.
// Some come twice.
func formsOf(value string) iter.Seq[string] {
	return func(yield func(string) bool) {
		if sensitive.IsBinary(value) {
			yield(value)
			return
		}
		if !yieldWithFindings(yield, value) {
			return
		}
		for part := range strings.Lines(value) {
			part = plain(strings.TrimSpace(part))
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
	for _, f := range sensitive.Find(text) {
		if !yield(f.Value) {
			return false
		}
	}
	return true
}
