package aws

import (
	"cmp"
	"context"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go/middleware"
	"golang.org/x/time/rate"
)

// pace holds every rate and interval.
type pace struct {
	// calls is the rate for each service, in one account and region.
	calls rate.Limit
	// backoff is the longest pause between the attempts at one call.
	backoff time.Duration
	// timeout limits a look at a stack, or a write, with all its attempts.
	timeout time.Duration
	// The pause between polls grows from quick to slow while an operation runs, and is rest otherwise.
	quick, slow, rest time.Duration
	// again is the pause before a failed deletion is repeated.
	again time.Duration
	// fresh is how long a look that a verdict has asked for may wait for its reconcile.
	fresh time.Duration
}

var usualPace = pace{
	calls: 5, backoff: 3 * time.Second, timeout: 30 * time.Second,
	quick: time.Second, slow: 15 * time.Second, rest: 5 * time.Minute, again: time.Minute, fresh: 5 * time.Second,
}

const (
	burst    = 10
	attempts = 5
	// pollsAtOnce may queue at the limiter, so a write never waits behind more.
	pollsAtOnce = 3
)

// limits are shared by all that act in one account and region. AWS counts each service by itself.
type limits struct {
	stackCalls, parameterCalls *rate.Limiter
	polls                      chan struct{}
}

func (p pace) limits() *limits {
	return &limits{rate.NewLimiter(p.calls, burst), rate.NewLimiter(p.calls, burst), make(chan struct{}, pollsAtOnce)}
}

// retryer repeats a call that was throttled or lost, after a random pause.
func (p pace) retryer() sdk.Retryer {
	return retry.AddWithErrorCodes(retry.NewStandard(func(o *retry.StandardOptions) {
		o.MaxAttempts = attempts
		o.MaxBackoff = p.backoff
		o.RateLimiter = ratelimit.None
	}), "TooManyUpdates")
}

// limitedBy makes each attempt wait for its turn, before it is signed.
func limitedBy(limiter *rate.Limiter) func(*middleware.Stack) error {
	wait := func(
		ctx context.Context, in middleware.FinalizeInput, next middleware.FinalizeHandler,
	) (middleware.FinalizeOutput, middleware.Metadata, error) {
		if limiter.Wait(ctx) != nil {
			return middleware.FinalizeOutput{}, middleware.Metadata{}, cmp.Or(ctx.Err(), errCrowded)
		}
		return next.HandleFinalize(ctx, in)
	}
	return func(stack *middleware.Stack) error {
		return stack.Finalize.Insert(middleware.FinalizeMiddlewareFunc("Limit", wait), "Retry", middleware.After)
	}
}
