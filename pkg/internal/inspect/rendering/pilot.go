package rendering

import (
	"fmt"
	"sync"

	"github.com/stackbridge/stackbridge/pkg/internal/plan/rendered"
)

// pilots lets one environment render a component first. A chart that loops then costs its time limit once, and not once for each.
type pilots struct{ byCase sync.Map }

type pilotCase struct {
	component, artifact string
	after               bool
}

type pilot struct {
	once sync.Once
	// failure is set if it has hit a limit.
	failure error
}

// render calls f, unless that has hit a limit for the same case in another environment.
func (p *pilots) render(c pilotCase, environment string, f func() (rendered.Output, error)) (output rendered.Output, err error) {
	stored, _ := p.byCase.LoadOrStore(c, &pilot{})
	first, done := stored.(*pilot), false
	first.once.Do(func() {
		done = true
		if output, err = f(); output.Exhausted {
			first.failure = fmt.Errorf("it was not tried here, because in %s %s", environment, output.Failure)
		}
	})
	switch {
	case done:
		return output, err
	case first.failure != nil:
		return output, first.failure
	}
	return f()
}
