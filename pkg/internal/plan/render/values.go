package render

import (
	"cmp"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"

	"github.com/stackbridge/stackbridge/pkg/internal/document/artifact"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
)

// InventoryID names a ConfigMap or Secret as Flux's inventories do.
func InventoryID(namespace, kind, name string) string { return namespace + "_" + name + "__" + kind }

func (b *builder) inventoryID(kind, name string) string {
	return InventoryID(b.env.Namespace.Name, kind, name)
}

// makes notes the ConfigMaps among the objects that c's Kustomization of the given name applies.
func (b *builder) makes(c model.Component, name string, objects artifact.Set) {
	if own := b.env.Namespace.Name; cmp.Or(c.TargetNamespace, own) != own {
		return
	}
	for key := range objects {
		if id := engine.ID(key); id.Kind() == "ConfigMap" {
			b.makers[b.inventoryID(id.Kind(), id.Name())] = engine.ID(kustomizev1.KustomizationKind + "/" + name)
		}
	}
}

// linkReaders tells each release which nodes make its values, as far as the documents show that.
func (b *builder) linkReaders() {
	for _, n := range b.nodes {
		if n.Kind == nodekind.Secret {
			b.makers[b.inventoryID("Secret", n.ID.Name())] = n.ID
		}
	}
	for i, n := range b.nodes {
		for _, read := range n.ValuesFrom {
			if maker, ok := b.makers[read]; ok {
				b.nodes[i].Producers = append(b.nodes[i].Producers, maker)
			}
		}
	}
}
