// Package importer turns Flux objects and Helm releases into one Stack and its Environments. It is pure.
package importer

import (
	"cmp"
	"encoding/json"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
)

// Input holds the objects of one cluster, or of one overlay.
type Input struct {
	// Stage, if set, names the Environment.
	Stage   string
	Objects []*Object
	// Complete says that a Secret or ConfigMap that is not among the objects does not exist.
	Complete bool
}

// Selection picks what to import. The zero Selection picks all.
type Selection struct {
	// Namespaces are those of the workloads, wherever their Flux objects are.
	Namespaces []string
	Labels     labels.Selector
}

// Options are the choices that the objects leave open.
type Options struct {
	Selection
	// Each of these may be empty.
	Tenant, Stack, Cluster string
	// Repositories has the URL for each chart that Helm alone has installed. That of "" is for all others.
	Repositories map[string]string
	// InsecureRegistry allows plain HTTP for those with oci://.
	InsecureRegistry bool
	// Trusted are the parent Kustomizations, as NAMESPACE/NAME, that put no secret values into Flux objects.
	Trusted []string
}

// Result is an import.
type Result struct {
	// Documents has the Stack and then its Environments, or nothing if nothing could be carried.
	Documents    []json.RawMessage
	Environments []string
	// NotCarried lists objects and fields that the documents lack. Warnings are about what they have.
	NotCarried, Warnings model.Problems
	// Clusters are those that the Environments name.
	Clusters []Cluster
	// Values are the releases whose values must be put in a Secret.
	Values []Values
}

// Cluster is what the documents need of a Cluster.
type Cluster struct {
	Name string
	// Privileged and CopyFrom are the tenant's grants.
	Privileged bool
	CopyFrom   []string
	// Manifests says that Flux must reach the server.
	Manifests bool
}

// Values names the Secret from which a component reads the values that Helm has for its release.
type Values struct{ Namespace, Release, Secret string }

type importer struct {
	Options
	Result
}

// Import carries what it can, and lists the rest. With problems, there are no documents.
func Import(options Options, inputs ...Input) (Result, model.Problems) {
	im := &importer{Options: options}
	im.Tenant = cmp.Or(im.Tenant, v1alpha1.DefaultTenant)
	var stages []*stage
	for _, input := range inputs {
		cat, problems := newCatalog(input)
		if len(problems) > 0 {
			return Result{}, problems
		}
		stages = append(stages, im.stages(cat)...)
	}
	if len(stages) == 0 {
		return im.Result, nil
	}
	im.findUnused(inputs, stages)
	if problems := im.place(stages); len(problems) > 0 {
		return im.Result, problems
	}
	im.Stack = cmp.Or(im.Stack, stackName(stages))
	nameComponents(stages, im.Stack)
	nameSources(stages)
	documents := im.documents(stages)
	if problems := im.check(documents, stages); len(problems) > 0 {
		return im.Result, append(model.Problems{{Message: "what was found does not make one Stack; import less at once, or correct this:"}},
			problems...)
	}
	im.Documents = documents
	for _, s := range stages {
		im.Environments = append(im.Environments, s.name)
	}
	im.Clusters = clusters(stages)
	return im.Result, nil
}

// findUnused warns of what was asked for and gave nothing, which may be misspelt.
func (im *importer) findUnused(inputs []Input, stages []*stage) {
	for _, input := range inputs {
		if !slices.ContainsFunc(stages, func(s *stage) bool { return s.catalog.Stage == input.Stage }) {
			im.remark("nothing is imported for the stage " + input.Stage)
		}
	}
	for _, namespace := range im.Namespaces {
		if !slices.ContainsFunc(stages, func(s *stage) bool { return s.namespace == namespace }) {
			im.remark("nothing is imported for the namespace " + namespace)
		}
	}
}

// clusters gives what the stages need of their Clusters.
func clusters(stages []*stage) (all []Cluster) {
	for _, s := range stages {
		name := cmp.Or(s.cluster, v1alpha1.LocalCluster)
		i := slices.IndexFunc(all, func(c Cluster) bool { return c.Name == name })
		if i < 0 {
			i = len(all)
			all = append(all, Cluster{Name: name})
		}
		cluster := &all[i]
		for _, c := range s.components {
			cluster.Privileged = cluster.Privileged || s.privileged || c.privileged || c.clusterAccess
			cluster.Manifests = cluster.Manifests || c.typ == typeManifests
			if c.typ == typeSecret {
				cluster.CopyFrom = sortedSet(append(cluster.CopyFrom, c.from.Namespace))
			}
		}
	}
	return all
}

func (im *importer) drop(o *Object, field, format string, args ...any) {
	addOnce(&im.NotCarried, o.problem(field, format, args...))
}

func (im *importer) warn(o *Object, field, format string, args ...any) {
	addOnce(&im.Warnings, o.problem(field, format, args...))
}

func (im *importer) remark(message string) { addOnce(&im.Warnings, v1alpha1.Problem{Message: message}) }

// addOnce is needed because many components read one source.
func addOnce(notes *model.Problems, note v1alpha1.Problem) {
	if !slices.Contains(*notes, note) {
		*notes = append(*notes, note)
	}
}

func sortedSet(items []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(items)))
}
