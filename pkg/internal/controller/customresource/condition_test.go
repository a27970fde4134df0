package customresource

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

type conditionCases map[string]struct {
	change func(fixture)
	// want starts "STATE REASON: MESSAGE".
	want string
}

func (cases conditionCases) run(t *testing.T, subject func(fixture) *resource) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			s := arranged(c.change)
			if got := said(s.family, subject(s)); !strings.HasPrefix(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func (r *resource) in(phase v1alpha1.Phase) { r.stored.Environment.Phase = phase }

func (r *resource) refuse(spec, message string) {
	r.edit(spec)
	r.refusal = invalid(revision.Problems{}.With(v1alpha1.Problem{Message: message}), r.Ref)
}

func TestEnvironmentConditions(t *testing.T) {
	conditionCases{
		"ready":       {func(fixture) {}, "Ready Ready: revision 3 is ready"},
		"progressing": {func(s fixture) { s.dev.in(v1alpha1.PhaseProgressing) }, "Reconciling Progressing: releasing revision 3"},
		"timed out":   {func(s fixture) { s.dev.in(v1alpha1.PhaseTimedOut) }, "Stalled TimedOut: revision 3"},
		"failed": {func(s fixture) {
			s.dev.in(v1alpha1.PhaseFailed)
			s.dev.stored.Environment.Message = "no such chart"
		}, "Stalled Failed: revision 3 has failed: no such chart"},
		"ready after all": {func(s fixture) { s.dev.in(v1alpha1.PhaseFailed); s.dev.stored.Environment.ReadyAt = time.Now() }, "Ready"},
		"needs adoption":  {func(s fixture) { s.dev.stored.Environment.NeedsAdoption = true }, "Stalled NeedsAdoption"},
		"the API's":       {func(s fixture) { s.dev.stored.Manager = v1alpha1.ManagerAPI }, "Stalled ManagedByAPI"},
		"tearing down":    {func(s fixture) { s.dev.edit(typo); s.dev.in(v1alpha1.PhaseDeleting) }, "Reconciling Deleting"},

		"ready at an older spec": {func(s fixture) { s.dev.edit(newDev); s.quiet = 0 }, "Reconciling Pending"},
		"a typo stalls at once": {func(s fixture) {
			s.dev.edit(typo)
			s.quiet = 0
		}, "Stalled Invalid: Environment/dev: spec.timeuot: unknown field"},
		"a misfit waits":  {func(s fixture) { s.dev.refuse(newDev, "misfit"); s.quiet = settle }, "Reconciling Pending"},
		"and then stalls": {func(s fixture) { s.dev.refuse(newDev, "misfit") }, "Stalled Invalid: misfit"},
		"also after a restart": {func(s fixture) {
			s.dev.edit(newDev)
			s.dev.had(stalled, reasonInvalid)
			s.quiet = 0
		}, "Stalled Invalid"},
		"a full tenant waits": {func(s fixture) {
			s.dev.edit(newDev)
			s.dev.refusal = service.ErrFull
		}, "Reconciling TooManyEnvironments"},
		"and keeps saying so": {func(s fixture) {
			s.dev.edit(newDev)
			s.dev.had(reconciling, reasonFull)
			s.quiet = 0
		}, "Reconciling TooManyEnvironments"},
		"but not once edited": {func(s fixture) {
			s.dev.edit(newDev)
			s.dev.had(stalled, reasonInvalid)
			s.dev.object.SetGeneration(3)
			s.quiet = 0
		}, "Reconciling Pending"},
		"failed, with a cure on its way": {
			func(s fixture) { s.dev.in(v1alpha1.PhaseFailed); s.shop.edit(newStack); s.quiet = 0 },
			"Reconciling Pending: waiting for the change to Stack/shop",
		},
		"failed, and the cure is refused": {func(s fixture) {
			s.dev.in(v1alpha1.PhaseFailed)
			s.shop.refuse(newStack, "no")
		}, "Stalled Failed"},
		"needs consent": {
			func(s fixture) {
				s.dev.edit(newDev)
				s.dev.refusal = invalid(revision.Problems{{Remedy: revision.AllowReplace}}, s.dev.Ref)
			},
			"Stalled Invalid: give the annotation stackbridge.dev/allow-replace on Environment/dev a new value",
		},

		"no stack": {
			func(s fixture) { s.dev.refuse(newDev, "none"); s.shop.stored = service.DocumentStatus{} },
			"Reconciling DependencyMissing: waiting for Stack/shop",
		},
		"a stack that may be on its way": {func(s fixture) {
			s.dev.edit(newDev)
			s.shop.stored = service.DocumentStatus{}
			s.quiet = 0
		}, "Reconciling Pending"},
		"no such version": {
			func(s fixture) { s.dev.refuse("stack: shop, stackVersion: 3", "none") },
			"Reconciling DependencyMissing: waiting for version 3",
		},
		"no cluster": {
			func(s fixture) {
				s.dev.refuse("stack: shop, cluster: edge", "none")
				s.dev.stored = service.DocumentStatus{}
			},
			"Reconciling DependencyMissing: waiting for Cluster/edge",
		},
		"another cluster": {func(s fixture) {
			s.dev.refuse("stack: shop, cluster: edge", "cannot change")
		}, "Stalled Invalid: cannot change"},
		"protected": {func(s fixture) { *s.dev = *s.prod; s.dev.obstacle = errors.New("protected") }, "Stalled Protected"},
	}.run(t, func(s fixture) *resource { return s.dev })
}

func TestStackConditions(t *testing.T) {
	conditionCases{
		"ready":   {func(fixture) {}, "Ready Ready: version 2 is ready"},
		"changed": {func(s fixture) { s.shop.had(ready, "Ready"); s.shop.edit(newStack) }, "Reconciling Pending"},
		"a follower progresses": {func(s fixture) {
			s.dev.in(v1alpha1.PhaseProgressing)
		}, "Reconciling Progressing: version 2 is waiting for environment dev"},
		"a follower is behind": {func(s fixture) { s.dev.stored.Environment.StackVersion = 1 }, "Reconciling Progressing"},
		"a follower fails":     {func(s fixture) { s.dev.in(v1alpha1.PhaseFailed) }, "Stalled Failed: environment dev: revision 3"},
		"a follower's cure is on its way": {
			func(s fixture) { s.dev.in(v1alpha1.PhaseFailed); s.dev.edit(newDev); s.quiet = 0 },
			"Reconciling Pending: waiting for the change to Environment/dev",
		},
		"a follower has rejected it": {func(s fixture) {
			s.dev.stored.Environment.StackVersion = 1
			s.dev.stored.Environment.SetAside = []v1alpha1.SetAside{{Kind: v1alpha1.SetAsideStack, Rejected: true}}
		}, "Stalled Rejected: environment dev has rejected version 2"},
		"a follower needs adoption": {func(s fixture) { s.dev.stored.Environment.NeedsAdoption = true }, "Stalled NeedsAdoption"},
		"a follower goes":           {func(s fixture) { s.dev.in(v1alpha1.PhaseDeleting) }, "Ready"},
		"a pinned one fails":        {func(s fixture) { s.prod.in(v1alpha1.PhaseFailed) }, "Ready"},
		"a follower fails later":    {func(s fixture) { s.shop.had(ready, "Ready"); s.dev.in(v1alpha1.PhaseFailed) }, "Ready"},
		"ready at an older version": {func(s fixture) { s.shop.had(ready, "Ready"); s.shop.stored.Version = 3 }, "Reconciling Progressing"},
		"in use":                    {func(s fixture) { s.shop.obstacle = errors.New("by dev") }, "Reconciling InUse: by dev"},
	}.run(t, func(s fixture) *resource { return s.shop })
}

func TestClusterConditions(t *testing.T) {
	cluster := func(s fixture) *resource {
		r := read(object("Cluster", "name: edge", ""))
		r.stored = s.shop.stored
		r.fresh = s.shop.fresh
		r.stored.Document = r.document
		return r
	}
	conditionCases{
		"reachable":   {func(fixture) {}, "Ready"},
		"unreachable": {func(s fixture) { s.shop.stored.Unreachable = "no route" }, "Reconciling Unreachable: no route"},
		"just stored": {func(s fixture) { s.shop.fresh = true }, "Reconciling Pending"},
	}.run(t, cluster)
}

func TestAConditionNamesFieldsInPlaceOfFlags(t *testing.T) {
	conditionCases{
		"volumes": {func(s fixture) {
			s.dev.obstacle = revision.Refusal{Kind: service.ErrVolumes, Reason: "to go on, ", Remedy: revision.DeleteVolumes}
		}, "Stalled VolumesKept: to go on, set spec.volumes to delete on this resource"},
		"a replacement that the Stack has to allow": {func(s fixture) {
			s.dev.edit(newDev)
			s.dev.refusal = invalid(revision.Problems{{Remedy: revision.AllowReplace}}, s.shop.Ref)
		}, "Stalled Invalid: give the annotation " + v1alpha1.AnnotationAllowReplace + " on Stack/shop a new value"},
	}.run(t, func(s fixture) *resource { return s.dev })
}
