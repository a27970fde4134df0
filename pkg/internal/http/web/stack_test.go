package web_test

import (
	"fmt"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/versions"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// runs does as a controller that has seen what api runs.
func (f *fixture) runs(name string, ran versions.Ran) {
	f.Helper()
	f.must(f.store.Edit(f.Context(), func(tx *store.Tx) error {
		env, err := tx.Environment(f.Context(), "default", name)
		f.must(err)
		return tx.SetRunning(f.Context(), env, []store.Running{
			{Component: "api", Ran: ran, Revision: env.Active, Versions: ran.Released(), Ready: ran.Phase == v1alpha1.PhaseReady},
		})
	}))
}

func TestTheStackPageJudgesWhatRunsAcrossItsPages(t *testing.T) {
	f := setUp(t)
	f.watchCluster()
	f.apply("default", shop)
	run := func(name string, ran versions.Ran) {
		f.apply("default", environment(name, `parameters: {tag: guessed}`))
		f.settle("default", name, ran.Phase, "")
		f.runs(name, ran)
	}
	for _, name := range []string{"y", "z"} {
		run(name, versions.Ran{Phase: v1alpha1.PhaseReady, Images: []string{"acme/api:rc9"}})
	}
	for i := range 7 {
		run(fmt.Sprint("e", i), versions.Ran{Phase: v1alpha1.PhaseReady, Images: []string{"acme/api:rc10"}})
	}
	run("failed", versions.Ran{Phase: v1alpha1.PhaseFailed, Images: []string{"acme/api:rc11"}, Outgoing: []string{"acme/api:rc10"}})

	const page, behind = "/ui/tenants/default/stacks/shop", `<span class="lag">behind`
	p := f.signIn(adminToken)
	p.get(page).has(">rc10<", ">rc11<", "outgoing").lacks(behind, "guessed", "rc9", "as last seen")
	p.get(page + "?page=2").has(`rc9</code> ` + behind).lacks("rc10")
}
