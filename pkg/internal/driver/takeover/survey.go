// Package takeover hands running releases from their old owners to an environment, and back.
//
// Nothing is uninstalled, and no release ever has two active owners. The old object is shielded
// from the Kustomizations that apply it, which then neither put it back nor prune it. If it stands
// where the component's own object belongs, it becomes that. Otherwise it is suspended, and deleted
// once its file has left Git. [Survey] only reads, [Propose] is pure, and each step of a [Cluster] can be repeated.
package takeover

import (
	"context"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/handover"
	"github.com/stackbridge/stackbridge/pkg/internal/movein/helmstore"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

// Facts is what a proposal depends on. It holds Helm's releases and Secrets, so none of it may be stored or shown.
type Facts struct {
	Subject
	// ours are the plan's objects, and theirs all Flux objects that are not stackbridge's.
	ours, theirs objects
	candidates   []candidate
	// namespace is nil if there is none.
	namespace *corev1.Namespace
	// rules are those of the environment's role. They are not read for access: cluster.
	rules []rbacv1.PolicyRule
	// managed holds the environment's HelmReleases that are stackbridge's already.
	managed  map[handover.Ref]bool
	releases map[handover.History]*helmstore.Release
	// missing holds the Secrets that a component reads, and that do not exist.
	missing map[string]bool
	// secrets has the data of those that exist.
	secrets map[string]map[string][]byte
	// secretsForbidden is set if the server may not read Secrets.
	secretsForbidden bool
}

// FindOldOwners returns the state with a handover, as yet without consent, for each new component that a Flux
// object of others runs already. Only a namespace that others made can have one, so no other is searched. ns may be nil.
func (s Subject) FindOldOwners(ctx context.Context, live client.Reader, ns *corev1.Namespace) (handover.State, error) {
	adopted := ns != nil && !driver.Made(ns)
	state := slices.DeleteFunc(slices.Clone(s.State), func(h handover.Handover) bool { return h.Stage == handover.Found })
	ours, err := objectsOf(s.Plan)
	if err != nil {
		return nil, err
	}
	isNew := func(c candidate) bool {
		_, released := s.Inventory[c.ID]
		return !released && (adopted || c.target() != s.Namespace)
	}
	if !slices.ContainsFunc(s.candidates(ours), isNew) {
		return state, nil
	}
	theirs, err := foreign(ctx, live)
	if err != nil {
		return nil, err
	}
	for _, c := range s.match(ours, theirs) {
		if isNew(c) && len(c.oldOwners) > 0 && (c.oldOwners[0] == c.ref || !remote(theirs[c.oldOwners[0]])) {
			state = append(state, c.handover(c.oldOwners[0], handover.Found))
		}
	}
	return state, nil
}

// Survey reads what a proposal needs. It changes nothing.
func Survey(ctx context.Context, live client.Reader, s Subject) (f Facts, err error) {
	f = Facts{
		Subject: s, managed: map[handover.Ref]bool{}, releases: map[handover.History]*helmstore.Release{},
		missing: map[string]bool{}, secrets: map[string]map[string][]byte{},
	}
	if f.ours, err = objectsOf(s.Plan); err != nil {
		return f, err
	}
	if f.theirs, err = foreign(ctx, live); err != nil {
		return f, err
	}
	if f.namespace, err = driver.Namespace(ctx, live, s.Namespace); err != nil {
		return f, err
	}
	if f.rules, err = f.readRules(ctx, live); err != nil {
		return f, err
	}
	f.candidates = s.match(f.ours, f.theirs)
	for _, c := range f.candidates {
		if err := f.readSecrets(ctx, live, c); apierrors.IsForbidden(err) {
			f.secretsForbidden = true
		} else if err != nil {
			return f, err
		}
	}
	return f, nil
}

func foreign(ctx context.Context, live client.Reader) (objects, error) {
	notOurs, err := labels.Parse(render.LabelManagedBy + "!=" + render.Manager)
	if err != nil {
		return nil, err
	}
	all := objects{}
	for kind, list := range map[string]client.ObjectList{
		helmv2.HelmReleaseKind: &helmv2.HelmReleaseList{}, kustomizev1.KustomizationKind: &kustomizev1.KustomizationList{},
		sourcev1.GitRepositoryKind: &sourcev1.GitRepositoryList{}, sourcev1.OCIRepositoryKind: &sourcev1.OCIRepositoryList{},
		sourcev1.HelmRepositoryKind: &sourcev1.HelmRepositoryList{}, sourcev1.HelmChartKind: &sourcev1.HelmChartList{},
	} {
		found, err := driver.List(ctx, live, list, client.MatchingLabelsSelector{Selector: notOurs})
		if err != nil {
			return nil, err
		}
		for _, obj := range found {
			all[refTo(kind, obj.GetNamespace(), obj.GetName())] = obj
		}
	}
	return all, nil
}

func (f *Facts) readRules(ctx context.Context, live client.Reader) ([]rbacv1.PolicyRule, error) {
	bindings := f.ours.refs("RoleBinding")
	if f.privileged() || len(bindings) == 0 {
		return nil, nil
	}
	var role rbacv1.ClusterRole
	err := live.Get(ctx, client.ObjectKey{Name: f.ours[bindings[0]].(*rbacv1.RoleBinding).RoleRef.Name}, &role)
	return role.Rules, client.IgnoreNotFound(err)
}

func (f *Facts) privileged() bool { return len(f.ours.refs("ClusterRoleBinding")) > 0 }

func (f *Facts) readSecrets(ctx context.Context, live client.Reader, c candidate) error {
	if hr, ok := c.object.(*helmv2.HelmRelease); ok {
		if err := f.readHelm(ctx, live, c, hr); err != nil {
			return err
		}
	}
	for _, r := range references(c.object) {
		if r.kind == kindSecret {
			var secret corev1.Secret
			err := live.Get(ctx, client.ObjectKey{Namespace: f.Namespace, Name: r.name}, &secret)
			if client.IgnoreNotFound(err) != nil {
				return err
			}
			f.missing[r.name] = err != nil
			f.secrets[r.name] = secret.Data
		}
	}
	return nil
}

// readHelm looks for hr's release wherever it may be stored.
func (f *Facts) readHelm(ctx context.Context, live client.Reader, c candidate, hr *helmv2.HelmRelease) error {
	err := live.Get(ctx, client.ObjectKeyFromObject(hr), &helmv2.HelmRelease{})
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	f.managed[c.ref] = err == nil && f.theirs[c.ref] == nil
	if f.managed[c.ref] && len(c.oldOwners) == 0 {
		return nil
	}
	namespaces := []string{f.Namespace, c.target()}
	for _, oldOwner := range c.oldOwners {
		namespaces = append(namespaces, f.theirs[oldOwner].(*helmv2.HelmRelease).GetStorageNamespace())
	}
	for _, namespace := range slices.Compact(namespaces) {
		at := handover.History{Namespace: namespace, Release: helmstore.Name(hr)}
		secrets, err := stored(ctx, live, at, ownerHelm)
		if err == nil {
			f.releases[at], err = helmstore.Latest(secrets)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
