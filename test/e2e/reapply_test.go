package e2e_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/test/harness"
)

func TestOnlyWhatChangedIsWritten(t *testing.T) {
	env := parallelEnv(t)
	env.Components = harness.Fields{"db": overlay(""), "api": chart("", "db"), "web": chart("", "api")}
	env.Deploy()

	since := time.Now()
	env.Deploy()
	equal(t, "revisions", len(env.History()), 1)
	equal(t, "writes for the same files", len(env.Writes(since)), 0)

	// This also catches a write that the second apply would have caused late.
	env.Components["api"] = chart("tag: v2", "db")
	env.Deploy()
	var written []string
	for _, write := range env.Writes(since) {
		// The Namespace's mark names the revision.
		if write.Resource != "namespaces" {
			written = append(written, write.Resource+"/"+write.Name)
		}
	}
	equal(t, "objects written for one change", slices.Compact(written), []string{"helmreleases/api"})
	env.Untouched("kustomization/db", "helmrelease/web")
}
