package rendering

import (
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/internal/plan/rendered"
)

func TestALimitIsHitOnceForAFleet(t *testing.T) {
	for name, c := range map[string]struct {
		output            rendered.Output
		renderings, skips int32
	}{
		"a loop":           {rendered.Output{Failure: "too long", Exhausted: true}, 1, 19},
		"a template error": {rendered.Output{Failure: "no such value"}, 20, 0},
	} {
		var all pilots
		var renderings, skips atomic.Int32
		var environments sync.WaitGroup
		for range 20 {
			environments.Go(func() {
				_, err := all.render(pilotCase{component: "api"}, "dev", func() (rendered.Output, error) {
					renderings.Add(1)
					return c.output, nil
				})
				if err != nil && strings.HasSuffix(err.Error(), "in dev too long") {
					skips.Add(1)
				}
			})
		}
		environments.Wait()
		if renderings.Load() != c.renderings || skips.Load() != c.skips {
			t.Errorf("%s: %d renderings, and %d skipped", name, renderings.Load(), skips.Load())
		}
	}
}
