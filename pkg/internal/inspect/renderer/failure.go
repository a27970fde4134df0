package renderer

import (
	"errors"
	"net/http"
	"regexp"
	"strings"
)

const maxFailure = 8192

var errRemote = errors.New("the overlay has a remote base or file, which is not fetched for rendering: put it in the source")

// offline is the transport by which kustomize would fetch files.
type offline struct{}

func (offline) RoundTrip(*http.Request) (*http.Response, error) { return nil, errRemote }

var nestedReference = regexp.MustCompile(`rendering template has a nested reference name: (\S{1,200}):`)

// describe words a failure. It cuts only between lines, because a part of a secret would not be recognized and masked.
func describe(err error) string {
	text := strings.TrimSpace(err.Error())
	if name := nestedReference.FindStringSubmatch(text); name != nil {
		return "rendering nests too deeply: template " + name[1] + " includes itself without end"
	}
	// A child has no PATH, so this is how a Git base fails.
	if strings.Contains(text, "no 'git' program on path") || strings.Contains(text, errRemote.Error()) {
		text = errRemote.Error() + "\n" + text
	}
	if len(text) > maxFailure {
		return text[:strings.LastIndex(text[:maxFailure], "\n")+1] + "(an error that is too long to show)"
	}
	return text
}
