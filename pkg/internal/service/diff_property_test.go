package service_test

import (
	"crypto/sha1"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// The oracle knows nothing of digests or plans: it is what the deciding function writes and removes.
func TestDiffListsExactlyWhatApplyThenChanges(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			f, docs, met := setUp(t), newRandomDocuments(seed), map[v1alpha1.Action]bool{}
			for round := range 25 {
				text := docs.edit()
				for _, action := range f.checkDiffAgainstApply(text) {
					met[action] = true
				}
				if t.Failed() {
					t.Fatalf("round %d applied:\n%s", round, text)
				}
			}
			if len(met) != 4 {
				t.Errorf("the edits brought about only %v", met)
			}
		})
	}
}

func (f fixture) checkDiffAgainstApply(text string) (met []v1alpha1.Action) {
	preview := f.preview(text)
	_, refusal := f.try(text, false)
	if warned := slices.ContainsFunc(preview.Diffs, func(d v1alpha1.Diff) bool { return len(d.Losses) > 0 }); warned != (refusal != nil) {
		f.Errorf("the diff asks for consent: %t, but apply says: %v", warned, refusal)
	}
	_, err := f.try(text, true)
	f.must(err)

	diffs := map[string]v1alpha1.Diff{}
	for _, d := range preview.Diffs {
		diffs[d.Environment] = d
	}
	for _, name := range randomEnvironments {
		d, listed, done := diffs[name], effects{}, f.deliver(name, false)
		for _, o := range d.Objects {
			listed[o.Object] = o.Action
			met = append(met, o.Action)
		}
		if len(d.Unresolved) > 0 {
			// The name of a source that is yet to be pinned is the one thing that a diff cannot know.
			listed = listed.withoutSources()
			done = done.withoutSources()
		}
		if !maps.Equal(listed, done) {
			f.Errorf("%s: the diff lists\n%v\nbut apply did\n%v", name, listed, done)
		}
		for _, c := range d.Components {
			if len(c.Fields) == 0 {
				f.Errorf("%s: no field explains the change to %s", name, c.Name)
			}
		}
	}
	return met
}

func (f fixture) preview(text string) v1alpha1.Preview {
	f.Helper()
	preview, err := f.Diff(f.Context(), service.DiffRequest{Files: []model.File{{Name: "all.yaml", Data: []byte(text)}}})
	f.must(err)
	return preview
}

// effects holds what has become of each object that was touched.
type effects map[string]v1alpha1.Action

func (e effects) record(step engine.Entry, existed bool) {
	switch id := string(step.ID); {
	case step.Pending == engine.Remove:
		e[id] = v1alpha1.ActionDelete
	case step.Pending != engine.Apply: // It only asks Flux to look again.
	case e[id] == v1alpha1.ActionDelete:
		e[id] = v1alpha1.ActionReplace
	case existed:
		e[id] = v1alpha1.ActionUpdate
	default:
		e[id] = v1alpha1.ActionCreate
	}
}

func (e effects) withoutSources() effects {
	maps.DeleteFunc(e, func(id string, _ v1alpha1.Action) bool {
		return strings.Contains(id, "Repository/") || strings.HasPrefix(id, "HelmChart/")
	})
	return e
}

// deliver does the controller's part for the newest revision, if it waits, on a cluster where everything succeeds.
func (f fixture) deliver(name string, sparing bool) effects {
	f.Helper()
	ctx, done := f.Context(), effects{}
	f.must(f.store.Edit(ctx, func(tx *store.Tx) error {
		e, err := tx.Environment(ctx, "default", name)
		if err != nil || e.Processed == e.Latest {
			return err
		}
		revision, err := tx.Revision(ctx, e, e.Latest)
		f.must(err)
		documents, err := tx.Inputs(ctx, e, e.Latest)
		f.must(err)
		stored, err := tx.Inventory(ctx, e)
		f.must(err)
		f.must(tx.SetProcessed(ctx, e, e.Latest))
		plan, renderErr := resolve.Plan(revision, documents)
		if renderErr != nil {
			return tx.SetState(ctx, e, e.Latest, engine.State{Phase: v1alpha1.PhaseFailed, Message: renderErr.Error()})
		}
		for _, ref := range plan.Unpinned() {
			revision.Pins = append(revision.Pins, v1alpha1.Pin{FloatingRef: ref, Resolved: fmt.Sprintf("%x", sha1.Sum([]byte(ref.Branch)))})
		}
		plan, err = resolve.Plan(revision, documents)
		f.must(err)
		if sparing {
			plan = plan.Sparing(stored)
		}
		f.must(tx.Activate(ctx, e, e.Latest, plan, time.Now()))
		f.must(tx.Pin(ctx, e, e.Latest, revision.Pins, plan))
		inventory, state := f.converge(engine.Revision{
			Number: e.Latest, Plan: plan, Deadline: revision.Deadline,
		}, stored.Retaining(plan), done)
		f.must(tx.SetInventory(ctx, e, stored, inventory))
		return tx.SetState(ctx, e, e.Latest, state)
	}))
	return done
}

func (f fixture) converge(revision engine.Revision, inventory engine.Inventory, done effects) (engine.Inventory, engine.State) {
	live, state := engine.Observations{}, engine.State{Phase: v1alpha1.PhaseProgressing}
	running := func(e engine.Entry) engine.Observation {
		return engine.Observation{Fresh: true, Presence: engine.Intact, Digest: e.Digest, Status: engine.Ready}
	}
	for id, e := range inventory {
		live[id] = running(e)
	}
	for range 100 {
		decision := engine.Decide(engine.Input{Revision: revision, State: state, Inventory: inventory, Observed: live, Now: time.Now()})
		inventory = decision.Inventory
		state = decision.State
		if state.Phase == v1alpha1.PhaseReady && len(decision.Writes) == 0 {
			return inventory, state
		}
		for _, step := range decision.Writes {
			done.record(step, live[step.ID].Presence == engine.Intact)
			inventory[step.ID] = step.Accepted("")
			live[step.ID] = running(step)
			if step.Pending == engine.Remove {
				live[step.ID] = engine.Observation{Fresh: true, Presence: engine.Absent}
			}
		}
	}
	f.Fatalf("revision %d has no verdict: %+v", revision.Number, state)
	return nil, state
}

var randomEnvironments = []string{"dev", "test", "prod"}

// randomDocuments are a Cluster, a Stack and Environments that are made of choices, of which each edit revises a few.
type randomDocuments struct {
	random  *rand.Rand
	choices map[string]string
}

func newRandomDocuments(seed uint64) *randomDocuments {
	return &randomDocuments{rand.New(rand.NewPCG(seed, 0)), map[string]string{}}
}

func (r *randomDocuments) pick(key string, options ...string) string {
	if _, chosen := r.choices[key]; !chosen || r.random.IntN(7) == 0 {
		r.choices[key] = options[r.random.IntN(len(options))]
	}
	return r.choices[key]
}

// edit sometimes leaves out the Environments, which a Stack or a Cluster then reaches all the same.
func (r *randomDocuments) edit() string {
	first := len(r.choices) == 0
	text := document("Cluster", "local",
		fmt.Sprintf("tenants: [default], privilegedTenants: [default], parameters: {zone: %s}, namespaceRole: %s",
			r.pick("zone", "a", "b"), r.pick("role", "edit", "admin")))
	text += document("Stack", "shop", fmt.Sprintf(`parameters: {tag: {type: string, default: %s}}, namespace: {%s}, components: {%s},
  sources: {
  oci: {oci: {url: "oci://registry.example.com/charts"}}, mirror: {oci: {url: "oci://registry.example.com/charts"}},
  http: {helmRepository: {url: "https://charts.example.com"}}, git: {git: {url: "https://git.example.com/deploy", ref: {%s}}}}`,
		r.pick("tag", "a", "b"), r.pick("namespace", "", "quota: {pods: 5}", "quota: {pods: 6}", "labels: {team: a}"), r.components(),
		r.pick("ref", "tag: v1", "tag: v2", "branch: main", "branch: next")))
	if !first && r.random.IntN(3) == 0 {
		return text
	}
	for _, name := range randomEnvironments {
		spec := r.pick(name, "", "parameters: {tag: own}", "access: cluster", "timeout: 20m",
			"stackVersion: 1", "stackVersion: 1, protected: true", "components: {c0: {enabled: false}}")
		if !strings.Contains(spec, "protected") {
			spec = "protected: false, " + spec
		}
		text += env(name, spec)
	}
	return text
}

func (r *randomDocuments) components() string {
	var components, names []string
	for i := range 6 {
		name := fmt.Sprint("c", i)
		if i > 0 && r.pick(name, "in", "in", "out") == "out" {
			continue
		}
		value := r.pick(name+" value", "one", `"1"`, `"${{ params.tag }}"`, `"${{ cluster.params.zone }}"`)
		body := fmt.Sprintf("helm: {source: %s, chart: %s, version: %s, values: {v: %s}}",
			r.pick(name+" source", "oci", "mirror", "http"), r.pick(name+" chart", "app", "other"),
			r.pick(name+" version", "1.0.0", "2.0.0"), value)
		if r.pick(name+" type", "helm", "helm", "kustomize") == "kustomize" {
			body = fmt.Sprintf("kustomize: {source: git, path: ./%s, substitute: {v: %s}}", name, value)
		}
		if r.pick(name+" order", "free", "last") == "last" {
			body += ", dependsOn: [" + strings.Join(names, ", ") + "]"
		}
		components = append(components,
			fmt.Sprintf("%s: {%s, %s}", name, body, r.pick(name+" more", "", "timeout: 2m", "deletionPolicy: retain")))
		names = append(names, name)
	}
	return strings.Join(components, ",\n  ")
}
