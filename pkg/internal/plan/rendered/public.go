package rendered

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// added has the words that Helm, kustomize and Flux put into objects.
const added = "app.kubernetes.io/managed-by Helm meta.helm.sh/release-name release-namespace " +
	"helm.toolkit.fluxcd.io/name kustomize ConfigMap v1 data"

// longestRun bounds the text between two spaces. What follows a longer one is not read, and so stays masked.
const longestRun = 8 << 20

// PublicWords is for the objects that the rendering with decoys lacks, of which any word may be made of a secret.
// It tells which of those also occur in inputs, which hold no secret. If no object is lacking, it reads nothing and gives nil.
func PublicWords(s Side, inputs io.Reader) (public map[string]bool) {
	if s.Decoyed == nil {
		return nil
	}
	for _, r := range []role{inCRDFolder, regular, hook} {
		all := s.Output.part(r)
		for i, decoyed := range twins(all, s.Decoyed.part(r)) {
			if decoyed != nil {
				continue
			}
			if public == nil {
				public = map[string]bool{}
			}
			for _, word := range wordsOf(fmt.Sprint(all[i].Object)) {
				public[word] = false
			}
		}
	}
	if public == nil {
		return nil
	}
	given := fmt.Sprintln(added, s.Environment.Name, s.Namespace, s.Output.Version)
	runs := bufio.NewScanner(io.MultiReader(strings.NewReader(given), inputs))
	runs.Buffer(nil, longestRun)
	runs.Split(bufio.ScanWords)
	for runs.Scan() {
		for _, word := range wordsOf(runs.Text()) {
			if _, wanted := public[word]; wanted {
				public[word] = true
			}
		}
	}
	return public
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// mayBeDerived reports whether nothing vouches for a text of the object.
func (o *object) mayBeDerived(text string) bool {
	if !o.lacksDecoy {
		return false
	}
	words := wordsOf(strings.ReplaceAll(text, v1alpha1.Varies, " "))
	return slices.ContainsFunc(words, func(word string) bool { return !o.public[word] })
}
