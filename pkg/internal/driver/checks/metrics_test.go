package checks

import (
	"context"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

func TestARunThatIsForgottenStopsAskingAndStartsAnew(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		check := model.MetricCheck{Max: new(1.0), For: metav1.Duration{Duration: time.Minute}}
		woken := make(chan time.Time, 100)
		ask := func(context.Context, string, string, string) (float64, error) { return 0, nil }
		m := NewMetrics(t.Context(), ask, func(string) { woken <- time.Now() }, slog.New(slog.DiscardHandler))
		wanted := map[engine.Receipt]model.MetricCheck{"run": check}

		m.follow("shop", "dev", wanted)
		for range 5 {
			<-woken
		}
		m.follow("shop", "dev", nil)
		select {
		case <-woken:
			t.Fatal("it still asks")
		case <-time.After(time.Hour):
		}

		began := time.Now()
		for m.follow("shop", "dev", wanted); m.observe("dev", "run", check).Status != engine.Ready; m.follow("shop", "dev", wanted) {
			<-woken
		}
		if took := time.Since(began); took != time.Minute {
			t.Errorf("it passed after %s of the fake clock", took)
		}
	})
}
