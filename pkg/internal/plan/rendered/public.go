package rendered

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// added has the words that Helm, kustomize and Flux put into objects.
const added = "app.kubernetes.io/managed-by Helm meta.helm.sh/release-name release-namespace " +
	"helm.toolkit.fluxcd.io/name kustomize.toolkit.fluxcd.io/name ConfigMap v1 data"

// shortestWord keeps a secret that is spelled out from passing, as any large chart has most shorter words somewhere.
const shortestWord = 3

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
	for _, word := range wordsOf(fmt.Sprintln(added, s.Environment.Name, s.Namespace, s.Output.Version)) {
		public[word] = len(word) > 1
	}
	runs := bufio.NewScanner(inputs)
	runs.Buffer(nil, longestRun)
	runs.Split(bufio.ScanWords)
	for runs.Scan() {
		for _, word := range wordsOf(runs.Text()) {
			if _, wanted := public[word]; wanted && utf8.RuneCountInString(word) >= shortestWord {
				public[word] = true
			}
		}
	}
	return public
}

// wordsOf keeps a version or a host's name in one piece.
func wordsOf(text string) (words []string) {
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '.' }) {
		if word := strings.Trim(run, "."); word != "" {
			words = append(words, word)
		}
	}
	return words
}

// mayBeDerived reports whether nothing vouches for a text of the object.
func (o *object) mayBeDerived(text string) bool {
	if !o.lacksDecoy {
		return false
	}
	text = strings.TrimSpace(strings.ReplaceAll(text, v1alpha1.Varies, " "))
	words := wordsOf(text)
	onlySigns := text != "" && len(words) == 0
	return onlySigns || slices.ContainsFunc(words, func(word string) bool { return !o.public[word] })
}
