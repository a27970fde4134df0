package writer

import (
	"strconv"
	"testing"
	"time"
)

func TestACommitIsHeldOnlyForACrowdThatHasMoreToOffer(t *testing.T) {
	r := newRemote(t)
	w := r.writer()
	offerAll := func(count int, due, finished bool) time.Time {
		before := time.Now()
		for i := range count {
			o := offer(strconv.Itoa(i), "content", due)
			o.Writing = true
			o.Finished = finished
			w.Submit(strconv.Itoa(i), o)
		}
		return before
	}
	equal(t, w.patience(offerAll(1, true, false)), 0)
	equal(t, w.patience(offerAll(21, true, false)), time.Second)
	equal(t, w.patience(offerAll(200, true, false)), lingerMost)
	// All have offered, and no more are coming.
	equal(t, w.patience(time.Now().Add(lull)), 0)

	r.must(w.attempt(t.Context()))
	offerAll(200, false, false)
	equal(t, w.patience(offerAll(1, true, false).Add(lull)), lingerMost)
	equal(t, w.patience(time.Now().Add(busyFor)), 0)
	equal(t, w.patience(offerAll(200, false, true)), 0)

	began := offerAll(200, true, false)
	w.Submit("urgent", Request{Tenant: "another", Due: true, Writing: true})
	equal(t, w.patience(began), 0)
}

func TestACommitIsHeldForSiblingsThatMayFollow(t *testing.T) {
	w := newRemote(t).writer()
	patienceAfter := func(name string, expecting bool) time.Duration {
		o := offer(name, "content", true)
		o.Tenant = name
		o.Writing = true
		o.Expecting = expecting
		w.Submit(name, o)
		return w.patience(time.Now())
	}
	equal(t, patienceAfter("a", true), lingerSiblings)
	equal(t, patienceAfter("a", false), 0)
	equal(t, patienceAfter("b", true), 0)
}
