// Package gitlayout says which files a Cluster's branch holds. It is pure.
//
//	kustomization.yaml            all that the cluster's own Kustomization sees:
//	sync.yaml                     the parent Kustomization, which applies sync/
//	sync/TENANT--NAME.yaml        an environment's own GitRepository and Kustomization,
//	environments/TENANT/NAME/     which apply this folder
//
// None of these Kustomizations waits or prunes: a broken environment blocks no
// other, and removing a file deletes nothing.
package gitlayout

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/yamltext"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

const (
	// SyncFolder holds a file for each environment.
	SyncFolder = "sync"
	// AnnotationNamespace ties a GitRepository or Kustomization that syncs an environment to it.
	AnnotationNamespace = "stackbridge.dev/namespace"

	index  = "kustomization.yaml"
	header = "# Written by stackbridge, which undoes any other change to this file.\n"

	// pollInterval is long, because a source that is needed is asked to fetch.
	pollInterval  = 6 * time.Hour
	applyInterval = 10 * time.Minute
	retryInterval = 15 * time.Second
)

// Layout is that of one Cluster. Git has its defaults filled in.
type Layout struct {
	Cluster string
	Git     v1alpha1.GitDelivery
}

// Environment names an environment on the cluster.
type Environment struct {
	Tenant, Name, Namespace string
	// Suspended keeps Flux from applying its folder.
	Suspended bool
	// Stuck is set while an object that syncs it is being deleted, and can take no finalizer.
	Stuck bool
}

// Files maps paths below the Cluster's path to their content. A nil one must not exist.
type Files map[string][]byte

// Parent names the Kustomization that applies SyncFolder. The name depends on the path,
// because a folder left from an earlier one would otherwise keep the branch from building.
func (l Layout) Parent() string {
	name := "stackbridge-" + l.Cluster
	if l.Git.Path != "stackbridge" {
		name += fmt.Sprintf("-%.3x", sha256.Sum256([]byte(l.Git.Path)))
	}
	return render.Shorten(name)
}

// Sync names e's own GitRepository and Kustomization.
func (l Layout) Sync(e Environment) string {
	return render.Shorten("stackbridge-" + l.Cluster + "--" + e.Namespace)
}

// Syncs reports whether the named file is read through the cluster's own GitRepository.
func Syncs(name string) bool { return !strings.HasPrefix(name, "environments/") }

var syncFile = regexp.MustCompile(`^[a-z0-9-]+--[a-z0-9-]+\.yaml$`)

// Shared returns the files that belong to no environment, given the names in SyncFolder.
// Going by those keeps an environment that the database does not know in sync.
func (l Layout) Shared(names []string) (Files, error) {
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !syncFile.MatchString(name) })
	parent := object{kustomizationType, l.metadata(l.Parent()), l.kustomization(l.Git.SourceRef.Name, SyncFolder)}
	var w writer
	return Files{
		index:                        w.index([]string{"sync.yaml"}),
		"sync.yaml":                  w.file(plain.Encode(parent)),
		path.Join(SyncFolder, index): w.index(names),
	}, w.err
}

// Environment returns e's files, which hold those of the entries that have an object in kept.
// source is the spec of the GitRepository that reads the branch.
func (l Layout) Environment(
	e Environment, source sourcev1.GitRepositorySpec, entries []engine.Entry, kept map[engine.ID][]byte,
) (Files, error) {
	objects := map[string][][]byte{}
	for _, entry := range entries {
		if object, ok := kept[entry.ID]; ok {
			objects[fileOf(entry)] = append(objects[fileOf(entry)], object)
		}
	}
	var w writer
	files := Erased(e, entries)
	for name, specs := range objects {
		files[path.Join(e.folder(), name)] = w.file(specs...)
	}
	files[path.Join(e.folder(), index)] = w.index(slices.Collect(maps.Keys(objects)))

	metadata := l.metadata(l.Sync(e))
	metadata.Labels[v1alpha1.LabelTenant] = e.Tenant
	metadata.Labels[v1alpha1.LabelEnvironment] = e.Name
	metadata.Annotations[AnnotationNamespace] = e.Namespace
	if shard := render.Shard(entries); shard != "" {
		metadata.Labels[render.LabelShard] = shard
	} else if !e.Stuck {
		// This spares Flux a requeue of 0.7 s. A shard might never take it off.
		metadata.Finalizers = []string{sourcev1.SourceFinalizer}
	}
	source.Interval.Duration = pollInterval
	source.Suspend = false
	applier := l.kustomization(metadata.Name, e.folder())
	applier.Suspend = e.Suspended
	files[e.syncFile()] = w.file(
		plain.Encode(object{repositoryType, metadata, source}), plain.Encode(object{kustomizationType, metadata, applier}))
	return files, w.err
}

// Erased returns each file that e may have for the entries, as one that must not exist.
func Erased(e Environment, entries []engine.Entry) Files {
	files := Files{e.syncFile(): nil, path.Join(e.folder(), index): nil}
	for _, entry := range entries {
		files[path.Join(e.folder(), fileOf(entry))] = nil
	}
	return files
}

func (e Environment) folder() string { return path.Join("environments", e.Tenant, e.Name) }

func (e Environment) syncFile() string { return path.Join(SyncFolder, e.Tenant+"--"+e.Name+".yaml") }

// fileOf gives each component a file. No component's name has an underscore.
func fileOf(e engine.Entry) string {
	switch {
	case e.Component+".yaml" == index:
		return "_" + index
	case e.Component != "":
		return e.Component + ".yaml"
	case e.Stage == engine.StageSource:
		return "_sources.yaml"
	}
	return "_namespace.yaml"
}

type object struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              any `json:"spec"`
}

func (l Layout) metadata(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Name: name, Namespace: l.Git.SourceRef.Namespace,
		Labels:      map[string]string{render.LabelManagedBy: render.Manager},
		Annotations: map[string]string{render.AnnotationSubstitute: "disabled"},
	}
}

var (
	repositoryType    = metav1.TypeMeta{APIVersion: sourcev1.GroupVersion.String(), Kind: sourcev1.GitRepositoryKind}
	kustomizationType = metav1.TypeMeta{APIVersion: kustomizev1.GroupVersion.String(), Kind: kustomizev1.KustomizationKind}
)

func (l Layout) kustomization(source, folder string) kustomizev1.KustomizationSpec {
	return kustomizev1.KustomizationSpec{
		SourceRef:          kustomizev1.CrossNamespaceSourceReference{Kind: sourcev1.GitRepositoryKind, Name: source},
		Path:               "./" + path.Join(l.Git.Path, folder),
		Interval:           metav1.Duration{Duration: applyInterval},
		RetryInterval:      &metav1.Duration{Duration: retryInterval},
		ServiceAccountName: l.Git.ServiceAccountName,
	}
}

// writer keeps the first error of making files.
type writer struct{ err error }

func (w *writer) file(objects ...[]byte) []byte {
	documents := make([]string, len(objects))
	for i, data := range objects {
		text, err := yamltext.FromJSON(data)
		w.err = cmp.Or(w.err, err)
		documents[i] = text
	}
	return []byte(header + strings.Join(documents, "---\n"))
}

func (w *writer) index(names []string) []byte {
	resources := append([]string{}, names...)
	slices.Sort(resources)
	list := map[string]any{"apiVersion": "kustomize.config.k8s.io/v1beta1", "kind": "Kustomization", "resources": resources}
	return w.file(plain.Encode(list))
}
