package check

import (
	"path"
	"slices"
	"strings"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/gitlayout"
)

// judgePath takes the parent Kustomization as the proof: only Flux makes it, from our folder.
func (f *facts) judgePath() outcome {
	if f.readers.err != nil {
		return unread(f.readers.err)
	}
	git := f.spec.Git
	parent := gitlayout.Layout{Cluster: f.stored.Name, Git: *git}.Parent()
	var others []kustomizev1.Kustomization
	for _, k := range f.readers.value {
		switch {
		case k.Name != parent || k.Namespace != git.SourceRef.Namespace:
			others = append(others, k)
		// One that is left from an earlier path proves nothing.
		case folderOf(k) == path.Join(git.Path, gitlayout.SyncFolder):
			return judgeKustomization(k, pass("Flux applies ./%s: Kustomization %s is Ready", git.Path, nameOf(k)))
		}
	}
	return f.explainAbsence(git.SourceRef.Namespace+"/"+parent, others)
}

// explainAbsence says why none of the readers has made the parent.
func (f *facts) explainAbsence(parent string, readers []kustomizev1.Kustomization) outcome {
	git := f.spec.Git
	ref := git.SourceRef
	create := "run: flux create kustomization stackbridge -n " + ref.Namespace +
		" --source=GitRepository/" + ref.Name + " --path=./" + git.Path
	if len(readers) == 0 {
		return fail("no Kustomization applies GitRepository %s/%s", ref.Namespace, ref.Name).fix("%s", create)
	}
	// The deepest has the fewest files in its way.
	slices.SortStableFunc(readers, func(a, b kustomizev1.Kustomization) int { return len(folderOf(b)) - len(folderOf(a)) })
	i := slices.IndexFunc(readers, func(k kustomizev1.Kustomization) bool { return within(git.Path, folderOf(k)) })
	if i < 0 {
		var paths []string
		for _, k := range readers {
			paths = append(paths, nameOf(k)+" applies ./"+folderOf(k))
		}
		return fail("./%s is outside what Flux applies: %s", git.Path, strings.Join(paths, ", ")).
			fix("move the Cluster's git.path below one of these, or %s", create)
	}

	reader, head := readers[i], f.head.value
	if o := judgeKustomization(reader, outcome{}); o.Result == v1alpha1.CheckFailed {
		return o
	}
	switch {
	case !head.written:
		return warn("not proven: ./%s is not known to be on the branch yet", git.Path).fix("mend the other failures, and check again")
	case !strings.HasSuffix(reader.Status.LastAppliedRevision, ":"+head.commit):
		return warn("not proven: Kustomization %s has not applied commit %.7s yet", nameOf(reader), head.commit).
			fix("run: flux reconcile kustomization %s -n %s --with-source", reader.Name, reader.Namespace)
	}
	for _, index := range head.indexes {
		if folder := path.Dir(index); within(folder, folderOf(reader)) {
			return fail("Kustomization %s does not reach ./%s, because ./%s decides what is applied there",
				nameOf(reader), git.Path, index).
				fix("list %s under resources in that file, and its folder in any such file above", strings.TrimPrefix(git.Path, folder+"/"))
		}
	}
	return fail("Kustomization %s has applied the branch, but has not made Kustomization %s", nameOf(reader), parent).
		fix("see that no .sourceignore, spec.ignore or spec.sparseCheckout hides ./%s, and no targetNamespace, prefix or patch changes it",
			git.Path)
}

// judgeKustomization gives well if k has applied what it last tried to.
func judgeKustomization(k kustomizev1.Kustomization, well outcome) outcome {
	switch ready := apimeta.FindStatusCondition(k.Status.Conditions, meta.ReadyCondition); {
	case k.Spec.Suspend:
		return fail("Kustomization %s is suspended", nameOf(k)).fix("run: flux resume kustomization %s -n %s", k.Name, k.Namespace)
	case ready != nil && ready.Status == metav1.ConditionFalse:
		return fail("Kustomization %s is not Ready: %s", nameOf(k), ready.Message).
			fix("mend that, and run: flux reconcile kustomization %s -n %s --with-source", k.Name, k.Namespace)
	// Ready is Unknown during every run, so the revisions decide.
	case k.Status.LastAppliedRevision == "" || k.Status.LastAppliedRevision != k.Status.LastAttemptedRevision:
		return warn("not proven: Kustomization %s has not finished yet", nameOf(k)).fix("check again in a moment")
	}
	return well
}

func nameOf(k kustomizev1.Kustomization) string { return k.Namespace + "/" + k.Name }

// folderOf is the clean path that k applies, which is "." for all of the repository.
func folderOf(k kustomizev1.Kustomization) string { return path.Clean("./" + k.Spec.Path) }

func within(name, folder string) bool {
	return folder == "." || name == folder || strings.HasPrefix(name, folder+"/")
}
