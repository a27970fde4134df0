package readiness

import (
	"regexp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

// outage matches what only the clients of Git hosts, registries and Helm repositories say when those are down.
// go-git gives a status without its name, and a connection that is dropped as a bare EOF.
var outage = regexp.MustCompile(`(?im)(status code:?|status:| :) (408|429|5\d\d)\b|: EOF$|broken pipe|connection timed out|` +
	`server closed idle connection|stream error|GOAWAY|server misbehaving|temporary failure in name resolution|` +
	`no artifact available for`)

// fetchError judges an error of a source, which Flux tries again for ever.
func fetchError(message string) Result {
	if outage.MatchString(message) {
		return Result{Status: engine.Unready, Message: message}
	}
	return retried(message)
}

// unfetched judges a release whose source fails, if that is all that stands in its way.
// One that is released runs what was asked for, and must not hold up a change to the others.
func (s status) unfetched(source *Source, ready metav1.Condition) (Result, bool) {
	if source == nil || source.static {
		return Result{}, false
	}
	fetch := source.fetch()
	lasting := fetch.Status == engine.Failing || fetch.Status == engine.Stalled
	waiting := awaitsSource(ready)
	switch {
	case !lasting && fetch.Status != engine.Unready:
	case s.released && (waiting || ready.Status == metav1.ConditionTrue && source.artifact == nil):
		return Result{
			Status: engine.Ready, Message: "runs as it was released, but Flux cannot fetch its source again: " + fetch.Message,
		}, true
	case lasting && waiting:
		return Result{Status: engine.Failing, Message: fetch.Message}, true
	}
	return Result{}, false
}

// noCommit matches a clone that lacks the commit, or that finds no branch to start from.
var noCommit = regexp.MustCompile(`unable to resolve commit object|reference not found|remote repository is empty|couldn't find remote ref`)

// LacksCommit reports whether a source says that a commit is on none of its repository's branches.
func LacksCommit(message string) bool { return noCommit.MatchString(message) }
