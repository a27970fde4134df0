package rendered

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
)

// secrets knows the secrets of both sides by their text.
type secrets struct {
	// quoted are recognised within other text.
	quoted map[string]bool
	masker sensitive.Masker
	// whole are recognised only as a whole value, and everyday even so only where no decoy shows whether they are copies.
	whole, everyday map[string]bool
	// public are names that the diff shows anyway.
	public []string
}

func newSecrets(sides ...*side) *secrets {
	s := &secrets{quoted: map[string]bool{}, whole: map[string]bool{}, everyday: map[string]bool{}}
	for _, side := range sides {
		s.public = append(s.public, side.Environment.Name, side.Namespace, realAt(side.release.tree, "metadata", "name"))
	}
	for _, side := range sides {
		s.learnFindings(side.find(plain.Field(side.release.tree, "spec")))
		for _, secret := range side.Secrets {
			s.learnSecret(secret)
		}
		for _, o := range side.objects {
			if o.is("", "Secret") {
				s.learnSecret(o.raw)
			}
		}
	}
	return s
}

// find leaves out the false alarms.
func (s *side) find(tree any) []sensitive.Finding {
	if _, ok := tree.(map[string]any); !ok {
		return nil
	}
	return slices.DeleteFunc(sensitive.Find(tree), s.NotSecret.Cover)
}

func (s *secrets) learnFindings(findings []sensitive.Finding) {
	for _, f := range findings {
		// The values of a Secret are learnt decoded.
		if f.Kind == sensitive.KindData {
			s.learnValue(f.Key(), f.Value)
		} else {
			s.learn(f.Key(), f.Value)
		}
	}
}

func (s *secrets) learnSecret(secret *unstructured.Unstructured) {
	for key, value := range dataOf(secret) {
		s.learnValue(key, value)
	}
}

func (s *secrets) learnValue(key, value string) {
	if s.whole[strings.TrimSpace(value)] || s.isEveryday(key, value) {
		s.everyday[value] = true
		return
	}
	if fields, ok := structureOf(key, value); ok {
		// Its keys are words that any chart has.
		leaves(key, treeOf(fields), s.learnText)
	} else {
		s.learnText(key, value)
	}
	s.whole[strings.TrimSpace(value)] = len(value) > len("{}\n")
}

func (s *secrets) learnText(key, text string) {
	for form := range sensitive.Forms(text, strings.TrimSpace) {
		s.learn(key, form)
	}
}

// longestPassword bounds the values of which copies in another case, and digests, are looked for.
const longestPassword = 128

func (s *secrets) learn(key, text string) {
	if s.quoted[text] {
		return
	}
	if s.isEveryday(key, text) {
		s.everyday[text] = true
		return
	}
	s.quoted[text] = true
	if len(text) <= longestPassword {
		s.quoted[strings.ToUpper(text)] = true
		s.quoted[strings.ToLower(text)] = true
		s.quoted[fmt.Sprintf("%x", sha256.Sum256([]byte(text)))] = true
	}
}

func (s *secrets) isEveryday(key, text string) bool {
	text = strings.TrimSpace(text)
	if number, err := strconv.ParseFloat(text, 64); err == nil {
		return number < firstDecoyNumber && len(text) <= len("65535")
	}
	return len(text) < len("four") || sensitive.IsEveryday(key, text) || slices.Contains(s.public, text)
}

// leaves visits each string and number of a tree, with the key above it.
func leaves(key string, tree any, visit func(key, text string)) {
	switch v := unwrap(tree).(type) {
	case nil, bool:
	case map[string]any:
		for key, field := range v {
			leaves(key, field, visit)
		}
	case []any:
		for _, item := range v {
			leaves(key, item, visit)
		}
	default:
		visit(key, textOf(v))
	}
}

// prepare makes what has been learnt count.
func (s *secrets) prepare() {
	s.masker = sensitive.Known{}.WithSecrets(slices.Collect(maps.Keys(s.quoted))...).Masker()
}

func (s *secrets) any() bool { return len(s.quoted)+len(s.whole)+len(s.everyday) > 0 }

func (s *secrets) in(text string) bool {
	if !s.any() {
		return false
	}
	holds := func(text string) bool { return s.whole[strings.TrimSpace(text)] || s.masker.Holds(text) }
	// In base64, a secret looks different behind other text.
	inner := decoded(text)
	return holds(text) || inner != text && utf8.ValidString(inner) && holds(inner)
}
