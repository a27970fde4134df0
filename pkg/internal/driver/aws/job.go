package aws

import (
	"context"
	"time"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

// job is how far an attempt has come. If it is lost, the stack's tags and events tell.
type job struct {
	attempt
	began   time.Time
	receipt engine.Receipt
	// refusal is that of the last call. It stands until retryAt, or for good if it is Stalled.
	refusal *engine.Refusal
	pause   time.Duration
	retryAt time.Time
}

// write takes e's attempt one step further.
func (w *watch) write(e engine.Entry, a attempt) engine.Entry {
	if w.job == nil || w.job.token != a.token {
		w.job = &job{attempt: a, began: time.Now()}
		w.deleted = ""
	}
	j, s := w.job, w.poll.stack
	switch {
	case w.call != nil || !w.lookedSince(j.began):
		return waiting(e)
	case j.receipt != "":
		return e.Accepted(j.receipt)
	case j.refusal != nil && j.retryAt.IsZero():
		// The pause starts once a reconcile has the refusal, or a slow look would hide every one.
		j.retryAt = time.Now().Add(j.pause)
		time.AfterFunc(j.pause, w.notify)
		return e.Refused(*j.refusal)
	case j.refusal != nil && (j.refusal.Status == engine.Stalled || time.Now().Before(j.retryAt)):
		return e.Refused(*j.refusal)
	case j.removing && e.Receipt == "" && (shutOut(w.poll.err) || denied(w.poll.err)):
		// No write was ever taken there. A mistyped account, role, region or prefix must not hold its correction up for ever.
		return e.Accepted(receipt{Token: j.token}.encode())
	case w.poll.err != nil:
		return e.Refused(refusal(w.poll.err))
	}
	switch m := j.next(s); m {
	case await:
		return e.Refused(engine.Refusal{Status: engine.Working, Message: s.String(), Problem: s.problem()})
	case accept:
		j.receipt = receipt{Stack: s.id, Token: j.token, At: time.Now().UTC()}.encode()
		return e.Accepted(j.receipt)
	case refuseForeign:
		return e.Refused(s.foreign())
	case refuseRetained:
		return e.Refused(engine.Refusal{Status: engine.Stalled, Message: s.retained()})
	case refuseStuck:
		return e.Refused(engine.Refusal{Status: engine.Stalled, Message: s.String(), Problem: s.problem()})
	default:
		w.call = func(ctx context.Context) { w.carryOut(ctx, j, m, s) }
		w.hurry.Send()
		return waiting(e)
	}
}

// waiting keeps an earlier refusal, which may be what holds the write back once its revision has failed.
func waiting(e engine.Entry) engine.Entry {
	if e.Refusal != nil {
		return e
	}
	return e.Refused(engine.Refusal{Status: engine.Working, Message: "waiting for CloudFormation"})
}

func (w *watch) carryOut(ctx context.Context, j *job, m move, s stack) {
	var r receipt
	err := w.client.within(ctx, w.account, func(ctx context.Context, session *session) (err error) {
		r, err = j.call(ctx, session.stacks, m, s)
		return err
	})

	w.mu.Lock()
	defer w.mu.Unlock()
	j.refusal = nil
	switch {
	case err != nil:
		j.refusal = new(refusal(err))
		j.pause = w.client.pace.slow
		j.retryAt = time.Time{}
		if j.refusal.Status == engine.Working {
			j.pause = w.client.pace.quick
		} else if j.removing {
			// No revision comes to repeat a removal, so none is refused for good.
			j.refusal.Status = engine.Unready
			j.pause = w.client.pace.again
		}
	case m == clearWreck || m == finishRollback:
		j.cleared = true
	default:
		j.receipt = r.encode()
	}
}
