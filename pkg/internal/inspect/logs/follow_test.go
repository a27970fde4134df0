package logs_test

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackbridge/stackbridge/pkg/internal/inspect/logs"
)

func following(r *logs.Request) { r.Follow = true }

// then changes the cluster, and lets the bubble's clock run past a few looks at it.
func (c *cluster) then(change func()) {
	c.change(change)
	<-time.After(3*logs.DefaultLimits.Pause + time.Millisecond)
	synctest.Wait()
}

func TestFollowingGivesEachLineOnceThroughRestartsAndNewPods(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := &cluster{pods: []*corev1.Pod{pod("a", inState(running, ended("0")))}, logs: map[string][]string{
			"a/main/previous": {at(1, "long ago")}, "a/main": {at(2, "old"), at(3, "last")},
		}}
		r := c.start(t, following, func(r *logs.Request) { r.Tail = new(0) })
		c.then(func() {})
		r.gives()

		c.then(func() { c.logs["a/main"] = append(c.logs["a/main"], at(4, "in the same second")) })
		r.gives("a/main: in the same second")

		c.then(func() {
			c.pods[0] = pod("a", inState(running, ended("1")))
			c.logs["a/main/previous"] = slices.Concat(c.logs["a/main"], []string{at(5, "last words")})
			c.logs["a/main"] = []string{at(6, "again")}
		})
		r.gives("a/main: last words", "a/main: again")

		c.then(func() { c.pods = []*corev1.Pod{pod("hook", func(p *corev1.Pod) { p.Status = corev1.PodStatus{} })} })
		r.gives("hook/main: (has not started)")
		c.then(func() {
			c.pods[0] = pod("hook", inState(ended("h"), corev1.ContainerState{}), reads("new", nil))
			c.secrets = map[string]map[string]string{"new": {"a": "a-later-secret"}}
			c.logs["hook/main"] = []string{at(7, "done with a-later-secret")}
			c.opened = 0
		})
		r.gives("hook/main: done with " + mask)
		if c.opened != 1 {
			t.Errorf("the log of a container that has ended was opened %d times", c.opened)
		}

		c.then(func() { c.foreign = errors.New("not ours") })
		r.gives("error: not ours")
	})
}

func TestFollowingMasksOldAndNewValuesAndStopsWithoutThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := &cluster{pods: []*corev1.Pod{pod("a", reads("db", nil))}, secrets: map[string]map[string]string{"db": {"a": "the-first"}}}
		r := c.start(t, following)
		synctest.Wait()
		r.gives("a/main: (has logged nothing)")

		stream, container := io.Pipe()
		c.then(func() {
			c.secrets["db"]["a"] = "the-second"
			c.streams = streams{"a/main": func(context.Context) io.Reader { return stream }}
		})
		c.then(func() { _, _ = io.WriteString(container, at(1, "the-first, the-second")) })
		r.gives("a/main: " + mask + ", " + mask)

		c.then(func() { delete(c.secrets, "db") })
		c.then(func() { _, _ = io.WriteString(container, at(2, "unmaskable")) })
		r.gives(`a/main: (its log is not shown, because the values of Secret db cannot be masked: secrets "db" not found)`)
		_ = container.Close()
	})
}

func TestFollowingEndsAtItsLimits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := &cluster{}
		r := c.start(t, following)
		c.then(func() {})
		c.then(func() {
			c.pods = []*corev1.Pod{pod("a")}
			c.streams = streams{"a/main": silent(at(1, "one"))}
		})
		<-r.done
		r.gives("(the component has no Pods now)", "a/main: one", "(following ends after 60 minutes; ask again to go on)")

		c = &cluster{}
		r = c.start(t, following, func(r *logs.Request) { r.Limits.FollowBytes = 1 << 20 })
		synctest.Wait()
		c.then(func() {
			c.pods = []*corev1.Pod{pod("a")}
			c.logs = map[string][]string{"a/main": {strings.Repeat(at(1, ""), 100_000)}}
		})
		<-r.done
		if got := r.take(); len(got) > 20_000 || got[len(got)-1] != "(following ends after 1 MiB; ask again to go on)" {
			t.Errorf("%d entries end in %q", len(got), got[len(got)-1])
		}
	})
}

func TestFollowingAtTheLimitDropsTheOldestForTheNewest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := &cluster{}
		r := c.start(t, following, func(r *logs.Request) { r.Limits.Containers = 1 })
		synctest.Wait()
		var old context.Context
		c.then(func() {
			c.pods = []*corev1.Pod{pod("old")}
			c.streams = streams{"new/main": silent(at(2, "newest")), "old/main": func(ctx context.Context) io.Reader {
				old = ctx
				return silent(at(1, "oldest"))(ctx)
			}}
		})
		r.gives("(the component has no Pods now)", "old/main: oldest")

		c.then(func() { c.pods = []*corev1.Pod{pod("new"), pod("old")} })
		c.then(func() {})
		r.gives("(only 1 containers are read, those of the newest Pods; name a Pod or a container to read another)", "new/main: newest")
		if old.Err() == nil {
			t.Error("a stream goes on whose Secrets are no longer read")
		}
	})
}
