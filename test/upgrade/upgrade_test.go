// Package upgrade_test deploys with the last release, and then starts the checkout's build on the same database and cluster.
package upgrade_test

import (
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/test/harness"
)

func TestAnUpgradeChangesNothing(t *testing.T) {
	in := install(t)
	in.deploy()
	in.makeHistory()
	tokens := in.createTokens()
	in.startRollout()
	stored, revisions, objects, head := in.readAll(), in.revisions(), in.objects(), in.branch.Head()
	plans := in.query(`SELECT md5(plan::text) FROM revisions WHERE plan IS NOT NULL ORDER BY environment, number`)
	upgraded := time.Now()

	harness.Check(t, in.server.Upgrade(t.Context()))
	in.awaitPasses()
	in.checkReplies(stored)
	in.checkPast(plans, upgraded)
	in.checkTokens(tokens)
	in.checkClaimsAreKnown()
	in.askAgain()
	in.awaitPasses()
	if now := in.revisions(); !maps.Equal(now, revisions) {
		t.Errorf("the revisions were %v, and are %v", revisions, now)
	}
	in.checkObjects(objects)
	if commits := in.branch.Commits(head); len(commits) > 0 {
		t.Errorf("the branch has got commits:\n%s", in.branch.Git("log", "--patch", head+".."+in.branch.Ref()))
	}

	in.finishRollout()
	// The rollout's commits have every offer made before them, and Flux has applied them. So nothing is still on its way.
	for file := range strings.FieldsSeq(in.branch.Git("log", "--format=", "--name-only", head+".."+in.branch.Ref())) {
		if !strings.Contains(file, "silo-2-git") {
			t.Errorf("a commit has changed %s, which the rollout has no part in", file)
		}
	}
	in.checkObjects(objects, "silo-2-", "silo-1-direct/Pod/", "silo-1-git/Pod/")

	in.dropClaims()
	in.useReleasedCommandLine(tokens)
}

// awaitPasses returns when the server has gone over each finished environment twice. One pass
// over an environment ends before the next begins, so all that the first would write is written.
func (in *installation) awaitPasses() {
	in.Helper()
	for _, step := range []struct{ annotation, health string }{{"=unready", "Degraded"}, {"=ready", "Healthy"}} {
		for _, env := range in.finished() {
			env.Kubectl("annotate", "--overwrite", "pod", "-l", "app=api", harness.PodState+step.annotation)
		}
		for _, env := range in.finished() {
			env.Await("api to be "+step.health, func(s harness.Status) bool {
				return s.Component("api").Health == step.health && s.Health == step.health
			})
		}
	}
}

// askAgain applies the same files with both command lines, and has each floating reference resolved anew.
func (in *installation) askAgain() {
	in.Helper()
	for _, s := range in.sites {
		in.configure(s.shop)
		for _, env := range []*harness.Env{s.shop, s.undone} {
			env.Apply().Exits(harness.Done)
			in.released("apply", "-f", env.File()).Exits(harness.Done)
		}
		s.shop.Stackbridge("refresh", s.shop.Name).Exits(harness.Done)
	}
	in.admin.ApplyText(in.siloStack(2) + in.siloEnvironments()).Exits(harness.Done)
}

func (in *installation) finishRollout() {
	in.Helper()
	waiting := in.released("rollout", "status", "--wait")
	for _, s := range in.sites {
		s.silos[0].LetStart("api")
	}
	waiting.Exits(harness.Done).Says("rollout 1 is Done in wave 2 of 2, with 4 of 4 done")
	for _, s := range in.sites {
		for _, silo := range s.silos {
			history := silo.History()
			if len(history) != 2 || history[0].Cause != "rollout" || history[0].Phase != "Ready" {
				in.Errorf("%s should have one revision from the rollout, and has %+v", silo.Name, history)
			}
			if image := silo.Kubectl("get", "deployment/api", "-o", "jsonpath={..image}"); !strings.HasSuffix(image, ":v2") {
				in.Errorf("%s runs %s after the rollout", silo.Name, image)
			}
		}
	}
}

func (in *installation) checkTokens(tokens tokens) {
	in.Helper()
	shop := in.sites[0].shop.Name
	in.as(tokens.viewer, "status", shop).Exits(harness.Done)
	in.as(tokens.viewer, "suspend", shop).Exits(harness.BadInput).Says("needs the role deployer")
	in.as(tokens.limited, "whoami").Exits(harness.Done).Says("pipeline", shop)
	if refused := in.as(tokens.revoked, "whoami"); refused.Code() == harness.Done {
		in.Errorf("a revoked token works again: %s", refused.Output())
	}
}

// useReleasedCommandLine makes the changes of an ordinary day, with what users still have installed.
func (in *installation) useReleasedCommandLine(tokens tokens) {
	in.Helper()
	for _, s := range in.sites {
		// The document of legacy could not be applied today, and can still be operated.
		in.released("set", s.legacy.Name, "tag=v2").Exits(harness.Done)
		in.released("resume", s.undone.Name).Exits(harness.Done)
		in.released("delete", "environment", s.preview.Name).Exits(harness.Done)
	}
	shop := in.sites[0].shop
	in.as(tokens.limited, "set", shop.Name, "tag=v3", "--wait").Exits(harness.Done)
	in.runs(shop, "v3")
	in.released("rollback", shop.Name, "--wait").Exits(harness.Done)
	in.runs(shop, "v2")
	in.released("resume", shop.Name, "--wait").Exits(harness.Done)
	// An override that the release has stored covers nothing.
	other := in.sites[1].shop
	in.released("unset", other.Name, "tag", "--wait").Exits(harness.Done)
	in.runs(other, "v1")
	for _, s := range in.sites {
		in.released("wait", s.legacy.Name).Exits(harness.Done)
		in.runs(s.legacy, "v2")
		in.released("wait", s.undone.Name).Exits(harness.Done)
		in.runs(s.undone, "v3")
		in.released("delete", "environment", s.preview.Name, "--wait", "--ignore-not-found").Exits(harness.Done)
		s.preview.Absent("namespace/" + s.preview.Name)
	}
}

func (in *installation) runs(env *harness.Env, tag string) {
	in.Helper()
	if got := env.Values("api")["tag"]; got != tag {
		in.Errorf("%s runs %v, want %s", env.Name, got, tag)
	}
}
