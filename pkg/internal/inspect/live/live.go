// Package live reads from a cluster what an import needs. It only lists, and asks for no object by name.
package live

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/stackbridge/stackbridge/pkg/internal/movein/helmstore"
	"github.com/stackbridge/stackbridge/pkg/internal/movein/importer"
)

const (
	requestTimeout = time.Minute
	// parallel limits the requests at once. All else is left to the API server, which knows its load.
	parallel     = 8
	metadataOnly = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"
)

type resource struct {
	kind, plural string
	// paths has one for each version, the newest first.
	paths []string
}

func fluxResource(kind, plural, group string, versions ...string) resource {
	r := resource{kind: kind, plural: plural}
	for _, version := range versions {
		r.paths = append(r.paths, "/apis/"+group+"/"+version)
	}
	return r
}

var (
	fluxResources = []resource{
		fluxResource(helmv2.HelmReleaseKind, "helmreleases", helmv2.GroupVersion.Group, "v2", "v2beta2", "v2beta1"),
		fluxResource(kustomizev1.KustomizationKind, "kustomizations", kustomizev1.GroupVersion.Group, "v1", "v1beta2"),
		fluxResource(sourcev1.GitRepositoryKind, "gitrepositories", sourcev1.GroupVersion.Group, "v1", "v1beta2"),
		fluxResource(sourcev1.OCIRepositoryKind, "ocirepositories", sourcev1.GroupVersion.Group, "v1", "v1beta2"),
		fluxResource(sourcev1.HelmRepositoryKind, "helmrepositories", sourcev1.GroupVersion.Group, "v1", "v1beta2"),
		fluxResource(sourcev1.HelmChartKind, "helmcharts", sourcev1.GroupVersion.Group, "v1", "v1beta2"),
	}
	namespaces = resource{"Namespace", "namespaces", []string{"/api/v1"}}
	configMaps = resource{"ConfigMap", "configmaps", []string{"/api/v1"}}
	secrets    = resource{"Secret", "secrets", []string{"/api/v1"}}
)

// Connect finds a cluster as kubectl would. Each argument may be empty.
func Connect(kubeconfig, context string) (rest.Interface, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = kubeconfig
	overrides := &clientcmd.ConfigOverrides{CurrentContext: context}
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		err = errors.New("none was found; pass --kubeconfig, set KUBECONFIG, or import files with -f")
	}
	if err != nil {
		return nil, fmt.Errorf("kubeconfig: %w", err)
	}
	config.QPS = -1
	config.Timeout = requestTimeout
	config.WarningHandler = rest.NoWarnings{}
	core, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("kubeconfig: %w", err)
	}
	return core.RESTClient(), nil
}

type reader struct {
	client    rest.Interface
	selection importer.Selection

	mu      sync.Mutex
	objects []*importer.Object
	// unread says what could not be read, and what follows from that.
	unread []string
}

// Read gives the objects that the selection may need, and notes on those that could not be read.
func Read(ctx context.Context, client rest.Interface, selection importer.Selection) (importer.Input, []string, error) {
	r := &reader{client: client, selection: selection}
	if err := each(ctx, fluxResources, r.flux); err != nil {
		return importer.Input{}, nil, err
	}
	owned, involved := importer.OwnedReleases(r.objects), selection.Involved(r.objects)
	// Without namespaces, Helm's storage is searched in all.
	storage := selection.Namespaces
	if len(storage) == 0 {
		storage = []string{""}
	}
	err := cmp.Or(
		each(ctx, storage, func(ctx context.Context, namespace string) error { return r.releases(ctx, namespace, owned) }),
		each(ctx, involved, r.references),
		r.allow(r.read(ctx, namespaces, ""), "list Namespaces, so their labels and annotations are not carried"),
	)
	slices.Sort(r.unread)
	return importer.Input{Objects: r.objects, Complete: len(r.unread) == 0}, slices.Compact(r.unread), err
}

func each[T any](ctx context.Context, items []T, do func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallel)
	for _, item := range items {
		group.Go(func() error { return do(ctx, item) })
	}
	return group.Wait()
}

// flux reads a kind in all namespaces, since any may deploy to a selected one.
func (r *reader) flux(ctx context.Context, kind resource) error {
	err := r.read(ctx, kind, "")
	if !apierrors.IsForbidden(err) || len(r.selection.Namespaces) == 0 {
		return err
	}
	r.note("you may not list Flux's objects in all namespaces, so only those in the given ones and in flux-system are found")
	for _, namespace := range slices.Compact(slices.Sorted(slices.Values(append([]string{"flux-system"}, r.selection.Namespaces...)))) {
		if err := r.allow(r.read(ctx, kind, namespace), "list all of Flux's kinds in "+namespace); err != nil {
			return err
		}
	}
	return nil
}

// references reads the ConfigMaps of a namespace, and the names of its Secrets.
func (r *reader) references(ctx context.Context, namespace string) error {
	found, err := list[metav1.PartialObjectMetadata](ctx, r.client, secrets, namespace, "owner!=helm", metadataOnly)
	for _, secret := range found {
		r.add(importer.Secret(secret.Namespace, secret.Name))
	}
	return cmp.Or(
		r.allow(err, "list Secrets in "+namespace+", so check yourself that a copy finds its original and overwrites nothing"),
		r.allow(r.read(ctx, configMaps, namespace), "list ConfigMaps in "+namespace),
	)
}

// releases reads the content of only those in Helm's storage that no HelmRelease stands for.
func (r *reader) releases(ctx context.Context, namespace string, owned map[string]bool) error {
	const current = "owner=helm,status!=superseded"
	forbidden := "list Secrets in " + cmp.Or(namespace, "all namespaces") + ", so releases that Helm alone has made are not found"
	found, err := list[metav1.PartialObjectMetadata](ctx, r.client, secrets, namespace, current, metadataOnly)
	if err != nil {
		return r.allow(err, forbidden)
	}
	wanted := map[string][]string{}
	for _, secret := range found {
		if name := secret.Labels["name"]; name != "" && !owned[secret.Namespace+"/"+name] && r.selection.Matches(secret.Labels) {
			wanted[secret.Namespace] = append(wanted[secret.Namespace], name)
		}
	}
	for namespace, names := range wanted {
		whole, err := list[corev1.Secret](ctx, r.client, secrets, namespace, current+",name in ("+strings.Join(names, ",")+")", "")
		if err != nil {
			return r.allow(err, forbidden)
		}
		r.addReleases(whole)
	}
	return nil
}

func (r *reader) addReleases(stored []corev1.Secret) {
	byName := map[string][]corev1.Secret{}
	for _, secret := range stored {
		byName[secret.Labels["name"]] = append(byName[secret.Labels["name"]], secret)
	}
	for revisions := range maps.Values(byName) {
		// Any of them may be the one that was selected.
		labels := revisions[max(0, slices.IndexFunc(revisions, func(s corev1.Secret) bool { return r.selection.Matches(s.Labels) }))].Labels
		switch release, err := helmstore.Latest(revisions); {
		case err != nil:
			r.note(err.Error())
		case release.Info.Status == "uninstalled":
		case release.Namespace != revisions[0].Namespace:
			r.note(fmt.Sprintf("the release %s/%s is stored in %s, as only Flux does, but its HelmRelease was not found",
				release.Namespace, release.Name, revisions[0].Namespace))
		default:
			r.add(importer.Release(release, labels))
		}
	}
}

func (r *reader) read(ctx context.Context, kind resource, namespace string) error {
	items, err := list[json.RawMessage](ctx, r.client, kind, namespace, "", "")
	for _, item := range items {
		o, err := importer.Decode(kind.kind, item)
		if err != nil {
			return fmt.Errorf("read %s: %w", kind.plural, err)
		}
		r.add(o)
	}
	return err
}

// list gives nothing for a kind that the cluster does not serve.
func list[T any](ctx context.Context, client rest.Interface, kind resource, namespace, selector, accept string) ([]T, error) {
	for _, path := range kind.paths {
		request := client.Get().AbsPath(path).NamespaceIfScoped(namespace, namespace != "").
			Resource(kind.plural).SetHeader("Accept", cmp.Or(accept, "application/json"))
		if selector != "" {
			request = request.Param("labelSelector", selector)
		}
		result := request.Do(ctx)
		if apierrors.IsNotFound(result.Error()) {
			continue
		}
		var reply struct{ Items []T }
		data, _ := result.Raw()
		if err := cmp.Or(result.Error(), json.Unmarshal(data, &reply)); err != nil {
			return nil, fmt.Errorf("list %s: %w", kind.plural, err)
		}
		return reply.Items, nil
	}
	return nil, nil
}

// allow turns a refusal into a note.
func (r *reader) allow(err error, what string) error {
	if apierrors.IsForbidden(err) {
		r.note("you may not " + what)
		return nil
	}
	return err
}

func (r *reader) add(o *importer.Object) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.objects = append(r.objects, o)
}

func (r *reader) note(text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unread = append(r.unread, text)
}
