package harness

import (
	"maps"
	"slices"
	"strings"
)

// OldRepo is a team's own Flux repository, which a Kustomization applies with pruning on.
type OldRepo struct {
	// Hub stands for flux-system. It is never applied.
	Hub *Env
	// Files are the repository's, by name. In them $NS, $HUB, $REGISTRY, $CHARTS and $GIT are replaced.
	Files map[string]string

	env    *Env
	pushed bool
}

// NewOldRepo returns an empty one, for an application in the environment's namespace.
func (e *Env) NewOldRepo() *OldRepo {
	e.tb.Helper()
	return &OldRepo{Hub: e.rig.NewEnv(e.tb, Direct), Files: map[string]string{}, env: e}
}

// Expand replaces what is replaced in Files.
func (r *OldRepo) Expand(text string) string {
	rig := r.env.rig
	return strings.NewReplacer(
		"$NS", r.env.Name, "$HUB", r.Hub.Name,
		"$REGISTRY", rig.Registry, "$CHARTS", rig.Charts, "$GIT", rig.Git,
	).Replace(text)
}

// Push makes Files the repository's content, and waits until Flux has applied and pruned.
func (r *OldRepo) Push() {
	tb, rig := r.env.tb, r.env.rig
	tb.Helper()
	work := Repo{Dir: tb.TempDir(), env: r.env}
	for name, content := range r.Files {
		work.Write("clusters/old/"+name, r.Expand(content))
	}
	work.Write("clusters/old/kustomization.yaml", "resources: ["+strings.Join(slices.Sorted(maps.Keys(r.Files)), ", ")+"]\n")
	commit, err := rig.PushGit(tb.Context(), work.Dir, r.Hub.Name, "main", "")
	Check(tb, err)
	if r.pushed {
		r.Hub.Kubectl("annotate", "--overwrite", "gitrepository/apps", "reconcile.fluxcd.io/requestedAt="+commit)
	} else {
		r.Apply(oldRoot)
	}
	r.pushed = true
	r.Hub.First("kustomization/apps", Has("status.lastAppliedRevision", "main@sha1:"+commit), Ready)
}

const oldRoot = `apiVersion: v1
kind: Namespace
metadata: {name: $HUB}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: apps, namespace: $HUB}
spec: {url: "$GIT/$HUB", ref: {branch: main}, interval: 1h}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: $HUB}
spec: {sourceRef: {kind: GitRepository, name: apps}, path: ./clusters/old, prune: true, interval: 1h}
`

// Apply applies objects by hand.
func (r *OldRepo) Apply(objects string) {
	r.env.tb.Helper()
	r.env.Feed(r.Expand(objects), "kubectl", "apply", "--validate=false", "-f", "-").Exits(0)
}

// Reapply has Flux apply the files once more, as it does at each interval.
func (r *OldRepo) Reapply() {
	r.env.tb.Helper()
	token := r.Hub.Live("kustomization/apps").GetResourceVersion()
	r.Hub.Kubectl("annotate", "--overwrite", "kustomization/apps", "reconcile.fluxcd.io/requestedAt="+token)
	r.Hub.First("kustomization/apps", Has("status.lastHandledReconcileAt", token), Ready)
}
