package renderer

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	fluxkustomize "github.com/fluxcd/pkg/kustomize"
	"github.com/fluxcd/pkg/ssa/normalize"
	ssautil "github.com/fluxcd/pkg/ssa/utils"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/kustomize/kyaml/openapi/kubernetesapi"
)

// applyOrder is kustomize-controller's.
var applyOrder = []string{
	"CustomResourceDefinition", "Namespace", "ClusterRole", "ClusterClass", "RuntimeClass", "PriorityClass", "StorageClass",
	"VolumeSnapshotClass", "IngressClass", "GatewayClass", "ClusterRoleBinding", "ResourceQuota", "ServiceAccount", "Role", "RoleBinding",
	"ConfigMap", "Secret", "Service", "LimitRange", "Deployment", "StatefulSet", "CronJob", "PodDisruptionBudget",
	"", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration",
}

// builtinKinds are those that kustomize-controller normalizes. Helm has added others to client-go's own scheme.
var builtinKinds = sync.OnceValue(func() *runtime.Scheme {
	kinds := runtime.NewScheme()
	utilruntime.Must(scheme.AddToScheme(kinds))
	return kinds
})

func (c *child) kustomize(out *output, job Job) error {
	out.Version = job.Artifact.Revision
	var k kustomizev1.Kustomization
	var plain unstructured.Unstructured
	if err := errors.Join(json.Unmarshal(job.Release, &k), json.Unmarshal(job.Release, &plain)); err != nil {
		return fmt.Errorf("read the Kustomization: %w", err)
	}
	files, err := unpacked(c, job.Artifact.Digest, untar)
	if err != nil {
		return err
	}
	folder := within(k.Spec.Path)
	if !files.isFolder(folder) {
		return fmt.Errorf("kustomization path not found: the source has no folder %s", k.Spec.Path)
	}
	name, kustomization, err := generate(files, folder, k.Spec)
	if err != nil {
		return err
	}
	resources, err := build(files, folder, name, kustomization)
	if err != nil {
		return fmt.Errorf("kustomize build failed: %w", err)
	}
	if err := substitute(resources, c.cluster(), &k, plain); err != nil {
		return err
	}
	out.Objects, err = asApplied(resources, &k)
	return err
}

// build runs kustomize in a folder, with the given kustomization. Flux's Build parses Kubernetes' schema anew each time,
// which takes longer than most builds. This one does so only after an overlay that has brought a schema of its own.
func build(files *tree, folder, name string, kustomization []byte) (resmap.ResMap, error) {
	openapi.Schema()
	defer func() {
		if openapi.GetSchemaVersion() != kubernetesapi.DefaultOpenAPI {
			openapi.ResetOpenAPI()
		}
	}()
	options := &krusty.Options{LoadRestrictions: types.LoadRestrictionsNone, PluginConfig: types.DisabledPluginConfig()}
	seen := view{FileSystem: filesys.MakeFsInMemory(), tree: files, file: path.Join(folder, name), data: kustomization}
	return krusty.MakeKustomizer(options).Run(seen, folder)
}

func substitute(resources resmap.ResMap, from *cluster, k *kustomizev1.Kustomization, plain unstructured.Unstructured) error {
	// Strict is kustomize-controller's default.
	const strict = true
	options := []fluxkustomize.SubstituteOption{
		fluxkustomize.SubstituteWithStrict(strict),
		fluxkustomize.SubstituteWithAlways(k.GetSubstituteStrategy() == kustomizev1.SubstituteStrategyAlways),
	}
	for _, resource := range resources.Resources() {
		if resource.GetApiVersion() == "" {
			return fmt.Errorf("%s %s has no apiVersion", resource.GetKind(), resource.GetName())
		}
		if k.Spec.PostBuild == nil {
			continue
		}
		changed, err := fluxkustomize.SubstituteVariables(context.Background(), from, plain, resource, options...)
		if err == nil && changed != nil {
			// It fails if two objects now have one name.
			_, err = resources.Replace(resource)
		}
		if err != nil {
			return fmt.Errorf("post build failed for '%s/%s': %w", resource.GetKind(), resource.GetName(), err)
		}
	}
	return nil
}

func asApplied(resources resmap.ResMap, k *kustomizev1.Kustomization) ([]object, error) {
	var stream bytes.Buffer
	for _, resource := range resources.Resources() {
		data, err := resource.MarshalJSON()
		if err != nil {
			return nil, fmt.Errorf("%s %s: %w", resource.GetKind(), resource.GetName(), err)
		}
		stream.Write(data)
	}
	if stream.Len() > maxOutput {
		return nil, errOutputSize
	}
	objects, err := ssautil.ReadObjects(&stream)
	if err != nil {
		return nil, err
	}

	group := kustomizev1.GroupVersion.Group
	ssautil.SetCommonMetadata(objects, map[string]string{group + "/name": k.Name, group + "/namespace": k.Namespace}, nil)
	// Normalizing would drop the field that shows an object to be encrypted.
	readable := slices.DeleteFunc(slices.Clone(objects), func(o *unstructured.Unstructured) bool { return o.Object["sops"] != nil })
	if err := normalize.UnstructuredListWithScheme(readable, builtinKinds()); err != nil {
		return nil, err
	}
	if common := k.Spec.CommonMetadata; common != nil {
		ssautil.SetCommonMetadata(objects, common.Labels, common.Annotations)
	}

	slices.SortStableFunc(objects, func(a, b *unstructured.Unstructured) int {
		return cmp.Or(rank(applyOrder, a.Object)-rank(applyOrder, b.Object),
			strings.Compare(a.GroupVersionKind().Group, b.GroupVersionKind().Group), strings.Compare(a.GetKind(), b.GetKind()),
			strings.Compare(a.GetNamespace(), b.GetNamespace()), strings.Compare(a.GetName(), b.GetName()))
	})
	all := make([]object, len(objects))
	for i, o := range objects {
		all[i] = o.Object
	}
	return all, nil
}
