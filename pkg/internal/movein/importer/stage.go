package importer

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/movein/draft"
)

// The types of component.
const (
	typeHelm      = string(model.TypeHelm)
	typeKustomize = string(model.TypeKustomize)
	typeSecret    = string(model.TypeSecret)
	typeManifests = string(model.TypeManifests)
)

// stage is a namespace with workloads, and becomes an Environment.
type stage struct {
	*importer
	catalog                  *catalog
	name, namespace, cluster string
	// metadata has the Namespace's labels and annotations.
	metadata   fields
	privileged bool
	components []*component
	// reserved has, for each Secret and ConfigMap that will be named in the namespace, where its content comes from.
	reserved map[key]key
}

type component struct {
	from *Object
	// name is empty until all stages are known.
	name, typ string
	// body is the field of its type, without the names that depend on its own.
	body fields
	// makes is the name of its Helm release, Secret or ConfigMap.
	makes   string
	source  *source
	timeout time.Duration
	retain  bool
	// refs are as Flux had them. They and dependsOn become after.
	refs  []reference
	after []*component

	clusterAccess, privileged bool
}

// stages carries what is picked of cat.
func (im *importer) stages(cat *catalog) (all []*stage) {
	picked := im.pick(cat)
	for _, namespace := range slices.Sorted(maps.Keys(picked)) {
		s := &stage{importer: im, catalog: cat, namespace: namespace, reserved: map[key]key{}}
		s.carry(picked[namespace])
		if len(s.components) > 0 {
			all = append(all, s)
		}
	}
	im.findUnbuilt(cat)
	namespaces := slices.Clone(im.Namespaces)
	for _, s := range all {
		namespaces = append(namespaces, s.namespace)
		s.name = strings.TrimPrefix(s.namespace, im.Tenant+"--")
		switch {
		case cat.Stage != "" && len(all) == 1:
			s.name = cat.Stage
		case cat.Stage != "":
			s.name = cat.Stage + "-" + s.name
		}
	}
	im.findLeftWithParents(cat, sortedSet(namespaces))
	return all
}

func (s *stage) carry(objects []*Object) {
	if problems := s.try(); len(problems) > 0 {
		for _, o := range objects {
			if o.Kind == kustomizev1.KustomizationKind && o.placement().TargetNamespace == "" && len(o.inventory()) == 0 {
				s.drop(o, "spec.targetNamespace",
					"is not given, and there is no inventory to tell where it deploys; "+
						"set it, or import from the cluster. A parent needs neither, as it stays")
			} else {
				s.drop(o, "", "%s; leave it with Flux, or move its workloads to another namespace", problems[0].Fault)
			}
		}
		return
	}
	for _, o := range objects {
		c, blocked := s.component(o)
		if blocked == nil {
			s.components = append(s.components, c)
			continue
		}
		if blocked.Document != o.String() {
			blocked = o.obstacle("", "needs %s", blocked)
		}
		blocked.Message += " (left out)"
		addOnce(&s.NotCarried, blocked.Problem)
	}
	if len(s.components) > 0 {
		s.order()
		s.bringReferences()
		s.carryNamespace()
	}
}

func (s *stage) component(o *Object) (c *component, blocked *obstacle) {
	if blocked := s.readable(o); blocked != nil {
		return nil, blocked
	}
	switch o.Kind {
	case helmv2.HelmReleaseKind:
		c, blocked = s.helmRelease(o)
	case kustomizev1.KustomizationKind:
		c, blocked = s.kustomization(o)
	default:
		c, blocked = s.plainRelease(o)
	}
	if blocked == nil {
		blocked = s.tryComponent(c)
	}
	if blocked != nil {
		return nil, blocked
	}
	s.findRights(c)
	if o.Kind == kindRelease && c.body["release"] != nil {
		s.Values = append(s.Values, Values{o.Namespace, o.Name, valuesSecret(o)})
	}
	return c, nil
}

// decodeConsumer fills the spec of a HelmRelease or a Kustomization, and checks the fields of both that stackbridge owns.
func (s *stage) decodeConsumer(o *Object, spec any) *obstacle {
	if blocked := o.decode(spec); blocked != nil {
		return blocked
	}
	owned, _ := tree(spec).(fields)
	if owned["kubeConfig"] != nil {
		return o.obstacle("spec.kubeConfig",
			"deploys to a remote cluster; run Flux there, move this object to it, and import from that cluster")
	}
	if owned["serviceAccountName"] != nil {
		s.drop(o, "spec.serviceAccountName", "Flux will act as the environment's own account; "+
			"if that lacks a right, extend the Cluster's namespaceRole, or set access: cluster")
	}
	if owned["suspend"] != nil {
		s.drop(o, "spec.suspend",
			"the component will be reconciled, and its spec may not be what runs; resume it before the takeover, or remove the component")
	}
	return nil
}

// place gives each stage a free name and a cluster on which it has its namespace to itself.
func (im *importer) place(stages []*stage) model.Problems {
	taken, apart := draft.Names{}, false
	for _, s := range stages {
		if !slices.ContainsFunc(stages, func(other *stage) bool { return other != s && other.namespace == s.namespace }) {
			continue
		}
		if im.Cluster != "" {
			return model.Problems{
				{Message: fmt.Sprintf("several stages have the namespace %s, so they cannot share the cluster %s; leave out --cluster",
					s.namespace, im.Cluster)},
			}
		}
		apart = true
		im.warn(&Object{key: key{Kind: kindNamespace, Name: s.namespace}}, "",
			"is in several stages, so each needs its own cluster; spec.cluster has the stage's name, which you can change")
	}
	for _, s := range stages {
		// The stages are then clusters, also for a namespace that only one of them has.
		s.name = taken.Take(s.name)
		s.cluster = im.Cluster
		if apart {
			s.cluster = s.catalog.Stage
		}
	}
	return nil
}
