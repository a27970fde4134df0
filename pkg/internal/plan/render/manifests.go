package render

import (
	"cmp"
	"encoding/json"
	"net/url"
	"path"
	"strings"

	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/stackbridge/stackbridge/pkg/internal/document/artifact"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
)

// ArtifactKind is the kind of the objects that the server serves to Flux.
const ArtifactKind = "Artifact"

// LoginID is the node of the Secret with which Flux pulls them.
const LoginID engine.ID = "Secret/" + model.ArtifactLogin

// unknownServer stands in where the Cluster has no artifactURL. Only offline rendering gets that far.
const unknownServer = "https://stackbridge.invalid"

// artifactSpec is the spec of that kind.
type artifactSpec struct {
	Objects artifact.Set `json:"objects"`
}

// Served returns the objects of an artifact's node.
func Served(n engine.Node) (artifact.Set, error) {
	var obj struct{ Spec artifactSpec }
	err := json.Unmarshal(n.Spec, &obj)
	return obj.Spec.Objects, err
}

// ArtifactOf returns the one of nodes that a source pulls, if it pulls from the server.
func ArtifactOf(source engine.Node, nodes map[engine.ID]engine.Node) (engine.Node, bool) {
	for _, id := range source.After {
		if nodes[id].Kind == nodekind.Artifact {
			return nodes[id], true
		}
	}
	return engine.Node{}, false
}

// ArtifactHost is where such a source looks for the server.
func ArtifactHost(source engine.Node) string {
	var repository sourcev1.OCIRepository
	_ = json.Unmarshal(source.Spec, &repository) // What cannot be read names no host.
	host, _, _ := strings.Cut(strings.TrimPrefix(repository.Spec.URL, sourcev1.OCIRepositoryPrefix), "/")
	return host
}

func (b *builder) manifests(c model.Component) {
	name := Shorten(c.Name)
	b.makes(c, name, c.Manifests.Objects)
	b.run(b.kustomization(c, name, c.Manifests.Kustomization, b.serve(name, c.Manifests.Objects)))
}

// serve adds an artifact, and the source that pulls it. The artifact is a node, so it is in the
// inventory, from where it is served, for just as long as a source names it.
func (b *builder) serve(prefix string, objects artifact.Set) source {
	server, _ := url.Parse(cmp.Or(b.env.ArtifactURL, unknownServer)) // The model has checked it.
	home, digest := b.access[0], objects.Pack().Digest
	name := hashed(prefix, []byte(digest))
	served := b.add(b.object(ownAPI, ArtifactKind, name, artifactSpec{objects}),
		engine.Node{Kind: nodekind.Artifact, Stage: engine.StageSource, After: []engine.ID{home}})
	secret := model.Secret{Name: model.ArtifactLogin, Registry: server.Host, CA: b.env.ArtifactCA}
	login := b.add(b.object(ownAPI, "Secret", model.ArtifactLogin, secret),
		engine.Node{Kind: nodekind.Secret, Stage: engine.StageLogin, After: []engine.ID{home}})

	spec := sourcev1.OCIRepositorySpec{
		URL:       "oci://" + path.Join(server.Host, b.env.Tenant, b.env.Name, name),
		Reference: &sourcev1.OCIRepositoryRef{Digest: digest},
		SecretRef: &meta.LocalObjectReference{Name: model.ArtifactLogin},
		Insecure:  server.Scheme == "http",
		Interval:  *duration(interval),
	}
	if b.env.ArtifactCA != "" {
		spec.CertSecretRef = spec.SecretRef
	}
	return b.addNamed(sourcev1.OCIRepositoryKind, prefix, spec, engine.Node{Stage: engine.StageSource, After: []engine.ID{served, login}})
}
