package cli

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/client"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

// display shows the progress of environments, each under its title. It is safe for concurrent use.
type display interface {
	update(title string, p client.Progress)
	// forget drops an environment that is gone.
	forget(title string)
	close()
}

func (c *console) display() display {
	if !c.takesCodes() {
		return newTranscript(c.out)
	}
	return newBoard(c.painter(colourAuto), func() size {
		measured, _ := c.terminal(c.out)
		return measured
	})
}

// headline sums up a status. age is the time since it was received.
func headline(title string, s v1alpha1.EnvironmentStatus, age time.Duration) string {
	if s.Phase == v1alpha1.PhaseDeleting {
		return title + ": " + describePhase(s, age)
	}
	line := fmt.Sprintf("%s: revision %d %s", title, s.RequestedRevision, describePhase(s, age))
	if s.Phase == v1alpha1.PhaseReady && s.Health == v1alpha1.HealthDegraded {
		line += ", but Degraded now"
	}
	return line
}

// notice is what holds up an environment as a whole.
func notice(p client.Progress) string {
	switch {
	case p.Err != nil:
		return "still trying: " + p.Err.Error()
	case p.Status.Warning != "":
		return "warning: " + p.Status.Warning
	case inProgress(p.Status):
		return p.Status.Message
	}
	return ""
}

// ownComponents leaves out those of a revision at the gate, which are what runs meanwhile and would pass for its progress.
func ownComponents(s v1alpha1.EnvironmentStatus) []v1alpha1.ComponentStatus {
	if s.Gate != nil && s.Deadline.IsZero() {
		return nil
	}
	return withApplications(s.Components)
}

// presentCauses are those to show during a wait. The verdict brings its own.
func presentCauses(s v1alpha1.EnvironmentStatus) []v1alpha1.RootCause {
	if !inProgress(s) {
		return nil
	}
	return s.RootCauses
}

// messageDelay is how long a message must stay to be worth a line of its own. Flux goes through many in a second.
const messageDelay = 5 * time.Second

// transcript is the display for a pipe or a log: a plain line for each change of phase, and for each message that lasts.
type transcript struct {
	out io.Writer

	mu     sync.Mutex
	topics map[[2]string]*topic
}

// topic is one thing about one environment that lines are printed for.
type topic struct {
	// printed is the last line printed, and state what it reported, such as a phase. latest would be printed now.
	state, printed, latest string
	timer                  *time.Timer
}

func newTranscript(out io.Writer) *transcript {
	return &transcript{out: out, topics: map[[2]string]*topic{}}
}

func (t *transcript) update(title string, p client.Progress) {
	t.mu.Lock()
	defer t.mu.Unlock()
	s := p.Status
	printPhase := func() {
		if state := fmt.Sprint(s.RequestedRevision, s.Phase); t.topic(title, "phase").state != state {
			t.print(title, "phase", state, headline(title, s, 0))
		}
	}

	if inProgress(s) || s.Phase.AtGate() {
		printPhase()
	}
	switch line := phrase.Clause(title, notice(p)); {
	case p.Err != nil, s.Warning != "" && (s.Warning != s.Message || inProgress(s)):
		t.print(title, "notice", line, line)
	case inProgress(s) && s.Message != "":
		t.print(title, "notice", "", line)
	default:
		// There is none, or the verdict is about to say it.
		t.print(title, "notice", "", "")
	}
	// It may stand for days, so it is said at once, and not again after an outage of the server.
	if awaits := awaited(s); awaits != "" {
		t.print(title, "gate", fmt.Sprint(s.RequestedRevision, awaits), phrase.Clause(title, awaits))
	}
	for _, c := range ownComponents(s) {
		state := string(c.Phase)
		if c.Phase == v1alpha1.PhaseFailed {
			state += c.Message
		}
		t.print(title, "component "+c.Name, state, phrase.Clause(title, c.Name+" "+string(c.Phase), c.Message))
	}
	for _, cause := range presentCauses(s) {
		// One that comes and goes is said once.
		line := phrase.Clause(title, "cause", cause.String())
		t.print(title, fmt.Sprint("cause ", s.RequestedRevision, cause.Components, cause.Reason), cause.Summary, line)
	}
	// The verdict comes last.
	if s.Phase != "" {
		printPhase()
	}
	if s.Phase != "" && !inProgress(s) {
		t.stopTimers(func(of string) bool { return of == title })
	}
}

func (t *transcript) topic(title, name string) *topic {
	key := [2]string{title, name}
	if t.topics[key] == nil {
		t.topics[key] = &topic{}
	}
	return t.topics[key]
}

// print prints line at once if the state has changed, and otherwise once the line has lasted.
func (t *transcript) print(title, name, state, line string) {
	topic := t.topic(title, name)
	if line == topic.latest && state == topic.state {
		return
	}
	topic.stop()
	topic.latest = line
	flush := func() {
		topic.printed = line
		if line != "" {
			say(t.out, "%s", oneLine(line))
		}
	}
	if state != topic.state || line == "" {
		topic.state = state
		flush()
	} else if line != topic.printed {
		topic.timer = time.AfterFunc(messageDelay, func() {
			t.mu.Lock()
			defer t.mu.Unlock()
			if topic.timer != nil && topic.latest == line {
				flush()
			}
		})
	}
}

func (t *topic) stop() {
	if t.timer != nil {
		t.timer.Stop()
		t.timer = nil
	}
}

func (t *transcript) stopTimers(matches func(title string) bool) {
	for key, topic := range t.topics {
		if matches(key[0]) {
			topic.stop()
		}
	}
}

func (t *transcript) forget(title string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.stopTimers(func(of string) bool { return of == title })
}

func (t *transcript) close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.stopTimers(func(string) bool { return true })
}
