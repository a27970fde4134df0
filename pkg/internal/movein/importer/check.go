package importer

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/movein/draft"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

// check does what validate does, on Clusters that grant what the stages need.
func (im *importer) check(documents []json.RawMessage, stages []*stage) model.Problems {
	documents = slices.Clone(documents)
	tenants := []string{im.Tenant}
	for _, cluster := range clusters(stages) {
		spec := fields{"tenants": tenants, "privilegedTenants": tenants}
		if len(cluster.CopyFrom) > 0 {
			spec["secrets"] = []fields{{"tenants": tenants, "namespaces": cluster.CopyFrom}}
		}
		documents = append(documents, im.document(v1alpha1.KindCluster, cluster.Name, spec))
	}
	environments, problems := draft.Resolve(im.Tenant, documents...)
	for _, environment := range environments {
		if _, err := render.Environment(environment); err != nil {
			document := v1alpha1.KindEnvironment + "/" + environment.Name
			problems = append(problems, v1alpha1.Problem{Document: document, Message: err.Error(), Fault: err.Error()})
		}
	}
	return problems
}

const trial = "trial"

// try checks s with only the given components, so that one which would be refused costs no other.
func (s *stage) try(components ...*component) model.Problems {
	im := &importer{Options: Options{Tenant: s.Tenant, Stack: trial}}
	alone := []*stage{{importer: im, name: trial, namespace: s.namespace, metadata: s.metadata, components: components}}
	return im.check(im.documents(alone), alone)
}

// tryComponent lays a problem at the object and the field that it came from, as far as that can be told.
func (s *stage) tryComponent(c *component) *obstacle {
	named := *c
	named.name = trial
	if c.source != nil {
		named.source = new(*c.source)
		named.source.name = trial
	}
	problems := s.try(&named)
	if len(problems) == 0 {
		return nil
	}
	p := problems[0]
	if field, ok := strings.CutPrefix(p.Field, "spec.sources."+trial+"."); ok {
		return c.source.from.obstacle("spec"+strings.TrimPrefix(strings.TrimPrefix(field, c.source.typ), ".spec"), "%s", p.Message)
	}
	field := strings.TrimPrefix(p.Field, "spec.components."+trial)
	return c.from.obstacle(cmp.Or(fluxField.Replace(field), "spec"), "%s", p.Message)
}

// fluxField turns a component's field into that of a Flux object.
var fluxField = strings.NewReplacer(
	".helm.release.", "spec.", ".helm.chart", "spec.chart.spec.chart", ".helm.version", "spec.chart.spec.version",
	".helm.valuesFiles", "spec.chart.spec.valuesFiles", ".helm.ref", "spec.chartRef", ".helm.", "spec.",
	".kustomize.kustomization.", "spec.", ".kustomize.substitute", "spec.postBuild.substitute", ".kustomize.", "spec.",
	".manifests.objects."+trial+".", "", ".secret.copyFrom.", "metadata.", ".secret.", "metadata.",
)
