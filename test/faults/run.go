// Package faults runs a seeded workload against two replicas while it kills them and disturbs
// all that they depend on. It then judges what was recorded. docs/faults.md describes it.
package faults

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/test/harness"
)

// patience bounds each calm part of a run. It is reached only when something does not converge.
const patience = 3 * time.Minute

// Options say how much a run does.
type Options struct {
	// Seed gives each environment's writes, the kills and the outages. How they interleave is up to the machine.
	Seed  uint64
	Kills int
	// Environments is the number that keep changing, for each delivery.
	Environments int
	// Lull is the longest time between two outages.
	Lull time.Duration
	// Alone is set if no other test uses the sandbox. Its processes are then disturbed too, and
	// the run goes on until each kind of outage has happened.
	Alone bool
}

type run struct {
	*site
	Options
	tb        testing.TB
	began     time.Time
	users     []*user
	bystander *user
	streams   uint64
}

// Run fails the test unless every promise holds, and prints what it has done and judged.
func Run(tb testing.TB, rig *harness.Rig, options Options) {
	tb.Helper()
	r := &run{Options: options, tb: tb, began: time.Now(), site: newSite(tb, rig)}
	r.bystander = r.newUser(harness.Git, "bystander")
	for i := range options.Environments {
		for _, delivery := range harness.Deliveries {
			r.users = append(r.users, r.newUser(delivery, strconv.Itoa(i)))
		}
	}
	if err := r.play(); err != nil {
		tb.Error(err)
	}
	r.judge()
}

// random returns a further stream of the seed, so that no actor's draws depend on another's pace.
func (r *run) random() *rand.Rand {
	r.streams++
	return rand.New(rand.NewPCG(r.Seed, r.streams))
}

func (r *run) newUser(delivery harness.Delivery, name string) *user {
	return &user{
		site: r.site, cluster: delivery.Cluster, script: script{random: r.random()},
		history: history{Name: r.prefix(delivery.Cluster) + name, Git: delivery == harness.Git},
	}
}

func (r *run) say(format string, args ...any) {
	fmt.Fprintf(r.tb.Output(), "%s %s\n", time.Now().Format(time.TimeOnly), fmt.Sprintf(format, args...))
}

func (r *run) everyone() []*user { return append(slices.Clone(r.users), r.bystander) }

func (r *run) play() error {
	r.say("seed %d: deploying", r.Seed)
	if err := r.calmly(func(ctx context.Context, u *user) error { return u.take(ctx, u.script.next()) }); err != nil {
		return err
	}
	if err := r.storm(); err != nil {
		return err
	}
	// This second look finds what has come back or gone since a verdict, above all the bystander's.
	if err := r.calmly(func(ctx context.Context, u *user) error { return u.settle(ctx) }); err != nil {
		return err
	}
	r.say("converged: deleting")
	return r.calmly(func(ctx context.Context, u *user) error { return u.take(ctx, step{}) })
}

func (r *run) calmly(act func(context.Context, *user) error) error {
	ctx, cancel := context.WithTimeout(r.tb.Context(), patience)
	defer cancel()
	return together(ctx, r.everyone(), act)
}

func together(ctx context.Context, users []*user, act func(context.Context, *user) error) error {
	errs := make([]error, len(users))
	var acting sync.WaitGroup
	for i, u := range users {
		acting.Go(func() {
			if err := act(ctx, u); err != nil {
				errs[i] = fmt.Errorf("%s, write %d: %w", u.history.Name, len(u.history.Writes), err)
			}
		})
	}
	acting.Wait()
	return errors.Join(errs...)
}

// storm has the users write for as long as there are faults, and returns when their last writes are done.
func (r *run) storm() error {
	ctx, giveUp := context.WithCancel(r.tb.Context())
	defer giveUp()
	raging, healed := context.WithCancel(ctx)
	var nemesis error
	go func() {
		nemesis = r.disturb(ctx)
		healed()
		pause(ctx, patience)
		giveUp()
	}()
	err := together(ctx, r.users, func(ctx context.Context, u *user) error {
		for raging.Err() == nil {
			if err := u.take(ctx, u.script.next()); err != nil {
				return err
			}
		}
		if !u.waiting.Load() {
			return nil
		}
		return u.settle(ctx)
	})
	<-raging.Done()
	return errors.Join(nemesis, err)
}

// disturb kills servers, and meanwhile causes one outage after another. It leaves all running.
func (r *run) disturb(ctx context.Context) error {
	kills, outages := r.random(), r.random()
	killing, done := context.WithCancel(ctx)
	var failure error
	go func() {
		defer done()
		for n := 1; n <= r.Kills && failure == nil; n++ {
			failure = r.kill(ctx, drawKill(kills), r.users)
			if n%25 == 0 {
				r.say("%d kills", n)
			}
		}
	}()
	err := r.causeOutages(ctx, killing, outages)
	<-killing.Done()
	r.say("healed")
	return errors.Join(failure, err)
}

func (r *run) causeOutages(ctx, killing context.Context, random *rand.Rand) error {
	kinds := r.ownOutages()
	if r.Alone {
		kinds = append(kinds, r.sharedOutages()...)
	}
	for owed := r.Alone; ; owed = false {
		for _, i := range random.Perm(len(kinds)) {
			if !pause(killing, upTo(random, r.Lull)) && !owed {
				return nil
			}
			r.say("%s", kinds[i].name)
			if err := r.suffer(ctx, kinds[i], random); err != nil {
				return fmt.Errorf("%s: %w", kinds[i].name, err)
			}
		}
	}
}

func (r *run) judge() {
	r.tb.Helper()
	ctx, cancel := context.WithTimeout(r.tb.Context(), patience)
	defer cancel()
	end, err := r.Position(ctx)
	harness.Check(r.tb, err)
	var histories []history
	for _, u := range r.everyone() {
		u.history.States, err = r.journal.through(ctx, end, u.history.Name)
		harness.Check(r.tb, err)
		histories = append(histories, u.history)
	}

	out := r.tb.Output()
	fmt.Fprintf(out, "\nSeed %d, %s, Flux's own helm-controller: %t\n",
		r.Seed, time.Since(r.began).Round(time.Second), r.RealHelmController())
	r.tally.print(out)
	fmt.Fprintln(out, "Checks")
	for _, check := range checks {
		var all finding
		for _, h := range histories {
			f := check.judge(h)
			all.examined += f.examined
			for _, fault := range f.faults {
				all.fault("%s: %s", h.Name, fault)
			}
		}
		fmt.Fprintf(out, "%6d  %s, %d against: %s\n", all.examined, check.cases, len(all.faults), check.promise)
		if all.examined == 0 {
			all.fault("there were no %s to judge", check.cases)
		}
		for _, fault := range all.faults {
			r.tb.Error(fault)
		}
	}
	r.keep(histories)
}

// keep saves the evidence, which "go test -artifacts" does not remove.
func (r *run) keep(histories []history) {
	dir := r.tb.ArtifactDir()
	text, err := json.Marshal(histories)
	harness.Check(r.tb, err)
	harness.Check(r.tb, os.WriteFile(filepath.Join(dir, "histories.json"), text, 0o600))
	if r.tb.Failed() {
		harness.Check(r.tb, os.CopyFS(filepath.Join(dir, "logs"), os.DirFS(filepath.Join(r.Dir, "logs"))))
	}
}
