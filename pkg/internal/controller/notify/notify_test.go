package notify

import (
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/wake"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
	"github.com/stackbridge/stackbridge/pkg/internal/store/storetest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// webhook is a target that answers as reply says, and passes on the IDs of what it takes.
func webhook(t *testing.T, reply func(id string) int) (Target, <-chan string) {
	taken := make(chan string, 1000)
	target, err := Webhook(serve(t, func(w http.ResponseWriter, r *http.Request) {
		var n v1alpha1.Notification
		_ = json.NewDecoder(r.Body).Decode(&n)
		status := reply(n.ID)
		w.WriteHeader(status)
		if status == http.StatusOK {
			taken <- n.ID
		}
	}), Keys{[]byte("key")})
	must(t, err)
	return target, taken
}

func accept(string) int { return http.StatusOK }

// hanging is a target that never answers, and signals each request.
func hanging(t *testing.T, name string) (Target, wake.Signal) {
	asked := wake.NewSignal()
	target, err := Flux(serve(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		asked.Send()
		<-r.Context().Done()
	}), "home")
	must(t, err)
	target.name = name
	return target, asked
}

// enqueue takes IDs of the form ENVIRONMENT-N.
func enqueue(t *testing.T, st *store.Store, ids ...string) {
	t.Helper()
	must(t, st.Edit(t.Context(), func(tx *store.Tx) error {
		for _, id := range ids {
			environment, _, _ := strings.Cut(id, "-")
			must(t, tx.Enqueue(t.Context(), v1alpha1.Notification{ID: id, Tenant: "default", Environment: environment}, targetNames))
		}
		return nil
	}))
}

func notifier(st *store.Store, targets ...Target) *Notifier {
	n := New(st, targets, slog.New(slog.DiscardHandler))
	n.pollEvery = time.Millisecond
	return n
}

func run(t *testing.T, n *Notifier) (stop func()) {
	stop = sync.OnceFunc(wake.Start(t.Context(), n.Run))
	t.Cleanup(stop)
	return stop
}

func expect(t *testing.T, taken <-chan string, ids ...string) {
	t.Helper()
	for _, want := range ids {
		if got := <-taken; got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
}

func TestARefusalHoldsBackOnlyItsOwnEnvironment(t *testing.T) {
	t.Parallel()
	var mended atomic.Bool
	refused := wake.NewSignal()
	target, taken := webhook(t, func(id string) int {
		if id == "a-1" && !mended.Load() {
			refused.Send()
			return http.StatusBadRequest
		}
		return http.StatusOK
	})
	st := storetest.Open(t)
	enqueue(t, st, "a-1", "a-2", "b-1", "b-2")
	run(t, notifier(st, target))
	expect(t, taken, "b-1", "b-2")
	<-refused
	<-refused
	mended.Store(true)
	expect(t, taken, "a-1", "a-2")
}

func TestATargetThatHangsHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	flux, asked := hanging(t, targetFlux)
	target, taken := webhook(t, accept)
	st := storetest.Open(t)
	enqueue(t, st, "a-1")
	n := notifier(st, flux, target)
	run(t, n)
	<-asked
	enqueue(t, st, "a-2")
	expect(t, taken, "a-1", "a-2")
	if failed := measure(t, n)["notification_attempts_total failed flux"]; failed != 0 {
		t.Error("the webhook waited for the other attempt to fail")
	}
}

func TestAServerThatStopsHandsItsAttemptOver(t *testing.T) {
	t.Parallel()
	target, asked := hanging(t, targetWebhook)
	st := storetest.Open(t)
	enqueue(t, st, "a-1")
	stop := run(t, notifier(st, target))
	<-asked
	stop()
	attempt, err := st.NextAttempt(t.Context(), targetWebhook, attemptLease)
	if err != nil || attempt.Notification.ID != "a-1" || attempt.Number != 2 {
		t.Errorf("got %+v, %v", attempt, err)
	}
}

func TestReplicasDeliverEachOnceAndInOrder(t *testing.T) {
	t.Parallel()
	target, taken := webhook(t, accept)
	st := storetest.Open(t)
	var ids []string
	for i := range 120 {
		ids = append(ids, fmt.Sprintf("%c-%03d", 'a'+i%4, i))
	}
	enqueue(t, st, ids...)
	for range 3 {
		run(t, notifier(st, target))
	}
	var got []string
	for range ids {
		got = append(got, <-taken)
	}
	slices.SortStableFunc(got, func(a, b string) int { return int(a[0]) - int(b[0]) })
	slices.Sort(ids)
	if !slices.Equal(got, ids) {
		t.Errorf("got %q", got)
	}
}

func TestPausesDoubleUpToALimit(t *testing.T) {
	for attempt, want := range map[int]time.Duration{1: time.Second, 4: 8 * time.Second, 10: maxBackoff, 900: maxBackoff} {
		if got := backoff(time.Second, attempt); got != want {
			t.Errorf("attempt %d pauses for %s, want %s", attempt, got, want)
		}
	}
}

func TestFailuresDropsAndTheBacklogAreCounted(t *testing.T) {
	t.Parallel()
	target, _ := webhook(t, func(id string) int {
		return map[bool]int{true: http.StatusOK, false: http.StatusBadGateway}[id == "b-1"]
	})
	st := storetest.Open(t)
	enqueue(t, st, append(slices.Repeat([]string{"a-1"}, maxBacklog+2), "b-1")...)
	n := notifier(st, target)
	n.pollEvery = time.Hour
	must(t, n.drain(t.Context(), target))
	must(t, n.trim(t.Context()))
	got := measure(t, n)
	for series, want := range map[string]float64{
		"notification_attempts_total delivered webhook": 1, "notification_attempts_total failed webhook": 1,
		"notifications_dropped_total webhook": 2, "notifications_pending webhook": maxBacklog,
		"notifications_pending flux": maxBacklog + 1,
	} {
		if got[series] != want {
			t.Errorf("%s is %v, want %v", series, got[series], want)
		}
	}
}

// measure gives each series under its short name and its labels' values.
func measure(t *testing.T, n *Notifier) map[string]float64 {
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(n)
	families, err := registry.Gather()
	must(t, err)
	values := map[string]float64{}
	for _, family := range families {
		for _, series := range family.GetMetric() {
			words := []string{strings.TrimPrefix(family.GetName(), "stackbridge_")}
			for _, label := range series.GetLabel() {
				words = append(words, label.GetValue())
			}
			values[strings.Join(words, " ")] = series.GetCounter().GetValue() + series.GetGauge().GetValue()
		}
	}
	return values
}
