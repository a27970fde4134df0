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

func (c *console) display(w io.Writer) display {
	if !c.takesCodes(w) {
		return newTranscript(w)
	}
	return newBoard(w, c.colours(w), func() size {
		measured, _ := c.terminal(w)
		return measured
	})
}

// headline sums up a status that is age old.
func headline(title string, s v1alpha1.EnvironmentStatus, age time.Duration) string {
	if s.Phase == v1alpha1.PhaseDeleting {
		return title + ": " + standing(s, age)
	}
	line := fmt.Sprintf("%s: revision %d %s", title, s.RequestedRevision, standing(s, age))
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
	case running(p.Status):
		return p.Status.Message
	}
	return ""
}

// lasting is how long a message must stand to be worth a line of its own. Flux goes through many in a second.
const lasting = 5 * time.Second

// transcript is the display for a pipe or a log: a plain line for each change of phase, and for each message that lasts.
type transcript struct {
	out io.Writer

	mu     sync.Mutex
	topics map[[2]string]*topic
}

// topic is one thing about one environment that lines are printed for.
type topic struct {
	// news and said are from the last line printed, and latest is the one that would be printed now.
	news, said, latest string
	timer              *time.Timer
}

func newTranscript(out io.Writer) *transcript {
	return &transcript{out: out, topics: map[[2]string]*topic{}}
}

func (t *transcript) update(title string, p client.Progress) {
	t.mu.Lock()
	defer t.mu.Unlock()
	s := p.Status
	tellPhase := func() {
		if news := fmt.Sprint(s.RequestedRevision, s.Phase); t.topic(title, "phase").news != news {
			t.tell(title, "phase", news, headline(title, s, 0))
		}
	}

	if running(s) {
		tellPhase()
	}
	switch text := notice(p); {
	case text == "", text == "warning: "+s.Message && !running(s):
		t.tell(title, "notice", "", "")
	case text == s.Message:
		t.tell(title, "notice", "", phrase.Clause(title, text))
	default:
		t.tell(title, "notice", text, phrase.Clause(title, text))
	}
	for _, c := range withApplications(s.Components) {
		news := string(c.Phase)
		if c.Phase == v1alpha1.PhaseFailed {
			news += c.Message
		}
		t.tell(title, "component "+c.Name, news, phrase.Clause(title, c.Name+" "+string(c.Phase), c.Message))
	}
	// The verdict comes last.
	if s.Phase != "" {
		tellPhase()
	}
	if s.Phase != "" && !running(s) {
		t.silence(func(of string) bool { return of == title })
	}
}

func (t *transcript) topic(title, name string) *topic {
	key := [2]string{title, name}
	if t.topics[key] == nil {
		t.topics[key] = &topic{}
	}
	return t.topics[key]
}

// tell prints line at once if the news has changed, and otherwise once the line has lasted.
func (t *transcript) tell(title, name, news, line string) {
	topic := t.topic(title, name)
	if line == topic.latest && news == topic.news {
		return
	}
	topic.stop()
	topic.latest = line
	speak := func() {
		topic.said = line
		if line != "" {
			say(t.out, "%s", oneLine(line))
		}
	}
	if news != topic.news || line == "" {
		topic.news = news
		speak()
	} else if line != topic.said {
		topic.timer = time.AfterFunc(lasting, func() {
			t.mu.Lock()
			defer t.mu.Unlock()
			if topic.timer != nil && topic.latest == line {
				speak()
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

func (t *transcript) silence(matches func(title string) bool) {
	for key, topic := range t.topics {
		if matches(key[0]) {
			topic.stop()
		}
	}
}

func (t *transcript) forget(title string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.silence(func(of string) bool { return of == title })
}

func (t *transcript) close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.silence(func(string) bool { return true })
}
