package writer

import (
	"strconv"
	"testing"
	"time"
)

func TestACommitIsHeldOnlyForACrowdThatHasMoreToSubmit(t *testing.T) {
	r := newRemote(t)
	w := r.writer()
	submitAll := func(count int, due, finished bool) time.Time {
		before := time.Now()
		for i := range count {
			o := request(strconv.Itoa(i), "content", due)
			o.Writing = true
			o.Finished = finished
			w.Submit(strconv.Itoa(i), o)
		}
		return before
	}
	equal(t, w.delay(submitAll(1, true, false)), 0)
	equal(t, w.delay(submitAll(21, true, false)), time.Second)
	equal(t, w.delay(submitAll(200, true, false)), lingerMost)
	// All have submitted, and no more are coming.
	equal(t, w.delay(time.Now().Add(quietPeriod)), 0)

	r.must(w.attempt(t.Context()))
	submitAll(200, false, false)
	equal(t, w.delay(submitAll(1, true, false).Add(quietPeriod)), lingerMost)
	equal(t, w.delay(time.Now().Add(busyFor)), 0)
	equal(t, w.delay(submitAll(200, false, true)), 0)

	began := submitAll(200, true, false)
	w.Submit("urgent", Request{Tenant: "another", Due: true, Writing: true})
	equal(t, w.delay(began), 0)
}

func TestACommitIsHeldForSiblingsThatMayFollow(t *testing.T) {
	w := newRemote(t).writer()
	delayAfter := func(name string, expecting bool) time.Duration {
		o := request(name, "content", true)
		o.Tenant = name
		o.Writing = true
		o.Expecting = expecting
		w.Submit(name, o)
		return w.delay(time.Now())
	}
	equal(t, delayAfter("a", true), lingerSiblings)
	equal(t, delayAfter("a", false), 0)
	equal(t, delayAfter("b", true), 0)
}
