// Package causes measures how often "stackbridge why" names the cause of a failure.
//
// A case is a txtar file in testdata. It starts with a sentence on the fault, and has these members:
//
//	case.yaml    what counts as naming the cause, and what @VALUE@ is in the first release, the faulty one and the fix
//	stack.yaml   the component app, further sources, and fields of the environment
//	chart/...    the chart of the template "chart"; Chart.yaml may be left out
//	git/...      the source "git", whose folder app is that of the template "overlay"
//	before.yaml  objects that an admin applies first
//	then.sh      what others do once the faulty release is requested
//	fix.sh       what an admin does to mend it, before a retry
//
// In all but case.yaml, @NAME@ is the environment and its namespace, and @IMAGE@ an image with a shell.
// The other placeholders are in servers.go.
package causes

import (
	"fmt"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
)

// A Set is a folder of cases.
type Set string

// The share counts the reported failures. They were taken as they came from public reports, and their
// expectations were written without a look at what "why" says. The known ones are those that it was built for.
const (
	Reported           Set = "reported"
	ReportedOnRealNode Set = "reported-real-node"
	Known              Set = "known"
	KnownOnRealNode    Set = "known-real-node"
)

// environments numbers the cases. An environment named after its fault would lend a finding the right words.
var environments atomic.Int32

// Run runs a set's cases as parallel subtests, which fail unless the cause is named, and logs the share.
func Run(t *testing.T, rig *harness.Rig, set Set, image string) {
	t.Helper()
	failures, err := load(set)
	harness.Check(t, err)
	placeholders := append(startServers(t, rig), "@IMAGE@", image)

	var ran, named atomic.Int32
	t.Cleanup(func() { t.Logf("why names the cause of %d of %d", named.Load(), ran.Load()) })
	for _, f := range failures {
		t.Run(f.name, func(t *testing.T) {
			t.Parallel()
			ran.Add(1)
			env := rig.NamedEnv(t, harness.Direct, fmt.Sprintf("case-%d", environments.Add(1)))
			r := trial{failure: f, t: t, rig: rig, env: env, placeholders: slices.Concat(placeholders, []string{"@NAME@", env.Name})}
			r.provoke()
			if r.judge() {
				named.Add(1)
			}
			r.mend()
		})
	}
}
