package check

import (
	"errors"
	"fmt"
	"testing"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackbridge/stackbridge/pkg/internal/kube"
)

func TestFaultsOfTheBranch(t *testing.T) {
	reading := func(ref *sourcev1.GitRepositoryRef) func(*facts) {
		return func(f *facts) { f.source.value.Spec.Reference = ref }
	}
	expect(t, []faultCase{
		{"no Secret", func(f *facts) { f.credentials = fmt.Errorf("%w key", kube.ErrNoSecret) },
			"git-credentials Failed: …generic key --from-file=identity="},
		{"wrong key", func(f *facts) { f.head.err = errors.New("denied") },
			"git-push Failed: cannot push to branch main of ssh://…: denied"},
		{"protected", func(f *facts) { f.stored.Message = "hook declined" },
			"git-push Failed: …the last write failed: hook declined => if the branch is protected"},
		{"no source", func(f *facts) { f.source.err = errNotFound }, "git-source Failed: there is no GitRepository flux/state"},
		{"another branch", reading(&sourcev1.GitRepositoryRef{Branch: "dev"}),
			"git-source Failed: …reads branch dev, but the server writes to branch main"},
		{"Flux's default branch", reading(nil), "git-source Failed: …reads branch master"},
		{"a tag wins", reading(&sourcev1.GitRepositoryRef{Branch: "main", Tag: "v1"}), "git-source Failed: …reads tag v1"},
		{"a commit wins", reading(&sourcev1.GitRepositoryRef{Branch: "main", Commit: "abc"}), "git-source Failed: …reads commit abc"},
		{"by name", reading(&sourcev1.GitRepositoryRef{Branch: "dev", Name: "refs/heads/main"}), ""},
		{"suspended", func(f *facts) { f.source.value.Spec.Suspend = true },
			"git-source Failed: … => run: flux resume source git state -n flux"},
		{"cannot fetch", func(f *facts) {
			f.source.value.Spec.URL = "https://me:hunter2@git.example.com/ops/state"
			f.source.value.Status.Conditions = ready(metav1.ConditionFalse, "denied")
		}, "git-source Failed: …is not Ready: https://me:xxxxx@git.example.com/ops/state: denied"},
		{"another repository", func(f *facts) { f.source.value.Spec.URL = "https://mirror.example.com/state" },
			"git-source Warning: …reads mirror.example.com/state, but the server writes to git.example.com/ops/state"},
	})
}

func TestFaultsOfThePath(t *testing.T) {
	// alone leaves one reader, and no parent.
	alone := func(path string, change func(*facts)) func(*facts) {
		return func(f *facts) {
			f.readers.value = append(f.readers.value[:0], kustomization("root", path))
			change(f)
		}
	}
	same := func(*facts) {}
	indexed := func(name string) func(*facts) { return func(f *facts) { f.head.value.indexes = []string{name} } }
	expect(t, []faultCase{
		{"the parent runs", func(f *facts) { f.readers.value[1].Status.Conditions = ready(metav1.ConditionUnknown, "") }, ""},
		{"the parent is new", func(f *facts) { f.readers.value[1].Status.LastAppliedRevision = "" }, "git-path Warning: not proven"},
		{"the parent fails", func(f *facts) { f.readers.value[1].Status.Conditions = ready(metav1.ConditionFalse, "denied") },
			"git-path Failed: Kustomization flux/stackbridge-prod-0afd2b is not Ready: denied"},
		{"the parent is of an earlier path", func(f *facts) { f.spec.Git.Path = "moved" }, "git-path Failed: ./moved is outside"},
		{"no reader", func(f *facts) { f.readers.value = nil },
			"git-path Failed: no Kustomization applies GitRepository flux/state => " +
				"…--source=GitRepository/state --path=./clusters/prod/ours"},
		{"outside", alone("./clusters/pro", same),
			"git-path Failed: ./clusters/prod/ours is outside what Flux applies: flux/root applies ./clusters/pro =>"},
		{"the reader is suspended", alone("", func(f *facts) { f.readers.value[0].Spec.Suspend = true }),
			"git-path Failed: … => run: flux resume kustomization root -n flux"},
		{"not written", alone("", func(f *facts) { f.head.value = head{} }), "git-path Warning: not proven: …on the branch yet"},
		{"not applied", alone("./", func(f *facts) { f.head.value.commit = "fedcba987" }),
			"git-path Warning: …has not applied commit fedcba9 yet"},
		{"not listed", alone("/clusters", indexed("clusters/kustomization.yaml")),
			"git-path Failed: …./clusters/kustomization.yaml… => list prod/ours under"},
		{"not listed at the top", alone(".", indexed("kustomization.yml")),
			"git-path Failed: …./kustomization.yml… => list clusters/prod/ours under"},
		{"a file above the reader", alone("clusters/prod", indexed("kustomization.yaml")),
			"git-path Failed: …has not made Kustomization flux/stackbridge-prod-0afd2b"},
	})
}
