package rendered

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
)

// release reads the settings of a HelmRelease or a Kustomization.
type release struct{ tree any }

func releaseOf(data json.RawMessage) release { return release{plain.Decode(data)} }

func (r release) isHelm() bool { return plain.Field(r.tree, "kind") == helmv2.HelmReleaseKind }

func (r release) setting(path ...string) string { return realAt(plain.Field(r.tree, "spec"), path...) }

func (r release) enabled(path ...string) bool { return r.setting(path...) == "true" }

// operation is what Flux does with a release. Its value is the field of a HelmRelease that has the settings for it.
type operation string

const (
	install   operation = "install"
	upgrade   operation = "upgrade"
	uninstall operation = "uninstall"
)

// appliesCRDs says what becomes of those in a chart's crds folders. Against its documentation, helm-controller takes
// Create for the default of an upgrade too, and with server-side apply, which is its default, that also updates.
func (r release) appliesCRDs(op operation) (creates, updates bool) {
	policy := helmv2.CRDsPolicy(r.setting(string(op), "crds"))
	serverSide := r.setting("install", "serverSideApply") != "false"
	if mode := r.setting("upgrade", "serverSideApply"); op == upgrade && mode != "" && mode != "auto" {
		serverSide = mode == "enabled"
	}
	return policy != helmv2.Skip, policy == helmv2.CreateReplace || policy != helmv2.Skip && serverSide
}

// keeps reports whether Flux leaves an object that is no longer rendered.
func (r release) keeps(o *object, op operation) bool {
	if r.isHelm() {
		return o.annotation("helm.sh/resource-policy") == "keep"
	}
	disabled := func(key string) bool { return o.annotation(key) == "disabled" || o.label(key) == "disabled" }
	// The deletion policy of a Kustomization does not follow its prune.
	return disabled("kustomize.toolkit.fluxcd.io/prune") || disabled("kustomize.toolkit.fluxcd.io/reconcile") ||
		op == upgrade && r.setting("prune") == "false"
}

// Recreates reports whether Flux deletes one of the side's objects and creates it again, where an immutable field changes.
func (s Side) Recreates(o *unstructured.Unstructured) bool {
	const force = "kustomize.toolkit.fluxcd.io/force"
	r := releaseOf(s.Release)
	marked := strings.EqualFold(o.GetAnnotations()[force], "enabled") || strings.EqualFold(o.GetLabels()[force], "enabled")
	return !r.isHelm() && (r.enabled("force") || marked)
}

// Upgrades reports whether Flux upgrades a HelmRelease for the change of its spec. For a timeout, say, it does not.
func Upgrades(before, after json.RawMessage) bool {
	was, is := releaseOf(before), releaseOf(after)
	differs := func(field string) bool { return was.setting(field) != is.setting(field) }
	return slices.ContainsFunc([]string{"chartRef", "values", "valuesFrom", "postRenderers", "commonMetadata"}, differs)
}

// otherInputs reports whether Flux has a reason to upgrade, even if the objects come out the same.
func otherInputs(before, after *side) bool {
	data := func(secrets []*unstructured.Unstructured) any { return mapItems(secrets, dataOf) }
	return after.FollowsFailure || before.Output.Version != after.Output.Version || Upgrades(before.Release, after.Release) ||
		!reflect.DeepEqual(data(before.read()), data(after.read()))
}

// read gives the Secrets that the release takes values from. One that a template looks up causes no upgrade.
func (s *side) read() []*unstructured.Unstructured {
	return slices.DeleteFunc(slices.Clone(s.Secrets), func(secret *unstructured.Unstructured) bool {
		return !slices.ContainsFunc(itemsAt(s.release.tree, "spec", "valuesFrom"), func(from any) bool {
			return realAt(from, "name") == secret.GetName()
		})
	})
}
