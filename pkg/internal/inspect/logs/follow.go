package logs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/wake"
)

// errEnough ends a request at one of its limits, which is no failure.
var errEnough = errors.New("a limit is reached")

// enough says which limit that is.
func (r *reader) enough(limit string) error {
	return cmp.Or(r.Emit(v1alpha1.LogEntry{Notice: fmt.Sprintf("following ends after %s; ask again to go on", limit)}), errEnough)
}

// place is how far a container has been read, over all its runs.
type place struct {
	// last is the time of the newest line.
	last time.Time
	// previous and ended are the IDs of the runs that have been read to their end, as the previous one and as the present one.
	previous, ended string
	// busy is set while a goroutine reads the container, and has the fields above to itself. cancel ends that.
	busy   atomic.Bool
	cancel context.CancelFunc
	// missed counts the lists of Pods since the last from which the container was picked.
	missed int
}

func (r *reader) placeOf(c container) *place {
	key := string(c.pod.UID) + "/" + c.Name
	if r.places[key] == nil {
		r.places[key] = &place{cancel: func() {}}
	}
	return r.places[key]
}

// follow keeps a stream open for each container that runs, and lists the Pods again and again for new ones.
func (r *reader) follow(ctx context.Context) (err error) {
	timed, cancel := context.WithTimeout(ctx, r.Limits.FollowTime)
	var streams errgroup.Group
	streams.SetLimit(r.Limits.Containers)
	for err == nil && timed.Err() == nil {
		if err = r.open(timed, &streams); err == nil {
			wake.Pause(timed, r.Limits.Pause)
		}
	}
	over := timed.Err() != nil
	cancel()
	_ = streams.Wait() // A stream's failure is a notice.
	if over && ctx.Err() == nil {
		r.stop(r.enough(fmt.Sprintf("%.0f minutes", r.Limits.FollowTime.Minutes())))
	}
	return err
}

// open starts the streams that are lacking.
func (r *reader) open(ctx context.Context, streams *errgroup.Group) error {
	pods, err := r.cluster.Pods(ctx)
	if err != nil {
		return err
	}
	containers, err := r.pick(ctx, pods)
	if err != nil {
		// It may yet come, as a hook's does.
		r.emit(ctx, v1alpha1.LogEntry{Notice: err.Error()})
	}
	r.dropOthers(containers)
	unmaskable := r.secrets.learn(ctx, containers)
	for _, c := range containers {
		switch why, at := c.whyNoLog(), r.placeOf(c); {
		case why != "":
			r.emit(ctx, c.notice("%s", why))
		case unmaskable[c.pod] != nil:
			at.cancel()
			r.emit(ctx, c.notice("%v", unmaskable[c.pod]))
		case !at.busy.Load():
			r.start(ctx, streams, c, at)
		}
	}
	return nil
}

// dropOthers ends the streams of containers that are no longer picked: newer ones need their room, and their Secrets are not read any more.
// Each gets one more pause, for the last lines of a Pod that has just been deleted.
func (r *reader) dropOthers(picked []container) {
	for _, at := range r.places {
		at.missed++
	}
	for _, c := range picked {
		r.placeOf(c).missed = 0
	}
	for _, at := range r.places {
		if at.missed > 1 {
			at.cancel()
		}
	}
}

// start leaves c for the next time if too many streams are open.
func (r *reader) start(ctx context.Context, streams *errgroup.Group, c container, at *place) {
	ctx, cancel := context.WithCancel(ctx)
	at.cancel = cancel
	at.busy.Store(true)
	done := func() {
		cancel()
		at.busy.Store(false)
	}
	started := streams.TryGo(func() error {
		defer done()
		if err := r.catchUp(ctx, c, at); apierrors.IsNotFound(err) {
			r.emit(ctx, c.notice("has been deleted"))
		} else if err != nil {
			r.emit(ctx, c.notice("%v", err))
		}
		return nil
	})
	if !started {
		done()
	}
}

// catchUp reads what is new of c's previous run, which may have been too short to be seen, and then follows its present one.
func (r *reader) catchUp(ctx context.Context, c container, at *place) error {
	emit := func(l line) { r.emit(ctx, r.shown(l)) }
	if last := c.LastTerminationState.Terminated; last != nil && last.ContainerID != at.previous {
		at.previous = last.ContainerID
		if err := r.scan(ctx, c, at, &corev1.PodLogOptions{Previous: true}, emit); err != nil {
			return err
		}
	}
	ended := c.State.Terminated
	if c.State.Running == nil && (ended == nil || ended.ContainerID == at.ended) {
		return nil
	}
	err := r.scan(ctx, c, at, &corev1.PodLogOptions{Follow: true}, emit)
	if ended != nil && err == nil {
		at.ended = ended.ContainerID
	}
	return err
}
