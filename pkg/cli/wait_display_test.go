package cli

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/client"
)

func TestAPipeGetsOnlyTheMessagesThatLast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		view := newTranscript(&out)
		// The clock is the test's own.
		show := func(phase v1alpha1.Phase, message string, stands time.Duration) {
			view.update("dev", client.Progress{Status: v1alpha1.EnvironmentStatus{
				Components: []v1alpha1.ComponentStatus{{Name: "api", Phase: phase, Message: message}},
			}})
			time.Sleep(stands)
			synctest.Wait()
		}
		show(v1alpha1.PhaseProgressing, "", time.Second)
		show(v1alpha1.PhaseProgressing, "passing", messageDelay-time.Second)
		show(v1alpha1.PhaseProgressing, "stuck", time.Minute)
		show(v1alpha1.PhaseProgressing, "passing", time.Second)
		show(v1alpha1.PhaseProgressing, "stuck", time.Minute)
		show(v1alpha1.PhaseReady, "done", 0)
		show(v1alpha1.PhaseReady, "too late", 0)
		view.close()
		time.Sleep(time.Minute)

		if want := "dev: api Progressing\ndev: api Progressing: stuck\ndev: api Ready: done\n"; out.String() != want {
			t.Errorf("got:\n%swant:\n%s", &out, want)
		}
	})
}
