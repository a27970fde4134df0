package rendered

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

// longestMessage is the most bytes that are shown of what a chart or the API server has said.
const longestMessage = 2000

// message masks what someone else has said about the objects.
func (s *secrets) message(text string) string {
	// What is cut off before masking is far behind what is shown, unless masks take the place of most.
	const longestRead = 32 * longestMessage
	if len(text) > longestRead {
		text = text[:strings.LastIndexAny(text[:longestRead], " \n")+1] + "…"
	}
	return phrase.Cut(s.masker.Message(strings.TrimSpace(text)), longestMessage)
}

// learnUnshown learns what an object has made of secrets. That is for messages alone, as it has much harmless text too.
func (s *secrets) learnUnshown(o *object) {
	var learn func(value any)
	learn = func(value any) {
		switch v := unwrap(value).(type) {
		case nil, bool:
		case map[string]any:
			for key, field := range v {
				learn(key)
				learn(field)
			}
		case []any:
			for _, item := range v {
				learn(item)
			}
		default:
			for form := range sensitive.Forms(textOf(v), strings.TrimSpace) {
				s.quoted[form] = true
			}
		}
	}
	learn(o.unshown)
}

// place is where Helm says that a template has failed.
var place = regexp.MustCompile(`(?:template: |error at \(|parse error on )([\w./-]+/templates/[\w./-]+(?::\d+)*)` +
	`(?:: error converting YAML to JSON: yaml: line (\d+))?`)

func placeOf(failure string) string {
	found := place.FindStringSubmatch(failure)
	switch {
	case found == nil:
		return ""
	case found[2] != "":
		return " in line " + found[2] + " of what " + found[1] + " renders"
	}
	return " at " + found[1]
}

// failure says why a side could not be rendered. A template can say anything of a secret, so only what it says of decoys is shown.
func (s *side) failure(known *secrets) string {
	if !slices.ContainsFunc(s.Secrets, isReal) {
		return known.message(s.Output.Failure)
	}
	where := placeOf(s.Output.Failure)
	withheld := "rendering fails" + where + "; the message is withheld, because it can be made of a Secret's value"
	if s.Decoyed == nil || s.Decoyed.Failure == "" {
		return known.message(withheld)
	}
	for _, secret := range s.Secrets {
		known.learnSecret(Decoy(secret))
	}
	known.prepare()
	if placeOf(s.Decoyed.Failure) != where {
		return known.message(withheld + ". With other values in its Secrets: " + s.Decoyed.Failure)
	}
	return known.message(s.Decoyed.Failure)
}

func isReal(secret *unstructured.Unstructured) bool {
	return !maps.Equal(dataOf(secret), dataOf(Decoy(secret)))
}
