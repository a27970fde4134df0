package importer

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/stackbridge/stackbridge/pkg/internal/movein/helmstore"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

// deploys says whether o can become a component of its own.
func (o *Object) deploys() bool {
	return o.Kind == helmv2.HelmReleaseKind || o.Kind == kustomizev1.KustomizationKind || o.Kind == kindRelease
}

// placement reads where o deploys, whether or not the rest of its spec is sound.
func (o *Object) placement() (p struct{ TargetNamespace, StorageNamespace, ReleaseName string }) {
	_ = json.Unmarshal(o.Spec, &p) // decode reports what is wrong.
	return p
}

// targets lists the namespaces that o deploys to. Where nothing tells, that is its own.
func (o *Object) targets() []string {
	if target := o.placement().TargetNamespace; target != "" {
		return []string{target}
	}
	var all []string
	for _, entry := range o.inventory() {
		if entry.Namespace != "" && o.Kind == kustomizev1.KustomizationKind {
			all = append(all, entry.Namespace)
		}
	}
	if len(all) == 0 {
		return []string{o.Namespace}
	}
	return sortedSet(all)
}

// releaseName is that of a HelmRelease in Helm's storage.
func (o *Object) releaseName() string {
	p := o.placement()
	hr := &helmv2.HelmRelease{Spec: helmv2.HelmReleaseSpec{ReleaseName: p.ReleaseName, TargetNamespace: p.TargetNamespace}}
	hr.Name = o.Name
	return helmstore.Name(hr)
}

func (o *Object) managed() bool { return o.Metadata.Labels[render.LabelManagedBy] == render.Manager }

func (s Selection) covers(namespace string) bool {
	return len(s.Namespaces) == 0 || slices.Contains(s.Namespaces, namespace)
}

// Matches says whether the selection takes an object with these labels.
func (s Selection) Matches(set map[string]string) bool {
	return s.Labels == nil || s.Labels.Matches(labels.Set(set))
}

func (s Selection) picks(o *Object) bool {
	return o.deploys() && s.Matches(o.Metadata.Labels) && slices.ContainsFunc(o.targets(), s.covers)
}

// Involved lists the namespaces whose Secrets and ConfigMaps the picked objects and their sources can name.
func (s Selection) Involved(objects []*Object) []string {
	var all []string
	for _, o := range objects {
		if !s.picks(o) || o.managed() {
			continue
		}
		type ref struct{ Namespace string }
		var spec struct {
			ChartRef, SourceRef ref
			Chart               struct{ Spec struct{ SourceRef ref } }
		}
		_ = json.Unmarshal(o.Spec, &spec) // decode reports what is wrong.
		all = append(all, o.targets()[0], o.Namespace,
			cmp.Or(spec.ChartRef.Namespace, spec.SourceRef.Namespace, spec.Chart.Spec.SourceRef.Namespace, o.Namespace))
	}
	return sortedSet(all)
}

// OwnedReleases has, as NAMESPACE/NAME, the releases that HelmReleases stand for, where they run and where they are stored.
func OwnedReleases(objects []*Object) map[string]bool {
	owned := map[string]bool{}
	for _, o := range objects {
		if o.Kind == helmv2.HelmReleaseKind {
			name := o.releaseName()
			owned[o.targets()[0]+"/"+name] = true
			owned[cmp.Or(o.placement().StorageNamespace, o.Namespace)+"/"+name] = true
		}
	}
	return owned
}

// pick groups what is to be imported by the namespace of its workloads.
func (im *importer) pick(cat *catalog) map[string][]*Object {
	picked := map[string][]*Object{}
	for _, o := range cat.Objects {
		if !im.picks(o) {
			continue
		}
		switch targets := o.targets(); {
		case o.managed():
			im.drop(&Object{key: key{Kind: kindNamespace, Name: o.Namespace}}, "",
				"what stackbridge manages there already is skipped; stackbridge get prints its documents")
		case cat.isParent(o):
			im.drop(o, "", "applies HelmReleases or Kustomizations, so it is a parent and stays; those are what can be imported")
		case len(targets) > 1:
			im.drop(o, "status.inventory", "has objects in the namespaces %s, and a component deploys to one; split it by namespace",
				strings.Join(targets, ", "))
		default:
			picked[targets[0]] = append(picked[targets[0]], o)
		}
	}
	return picked
}
