package importer

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	strictjson "sigs.k8s.io/json"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/readiness"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
	"github.com/stackbridge/stackbridge/pkg/internal/movein/helmstore"
)

const (
	kindNamespace = "Namespace"
	kindConfigMap = "ConfigMap"
	kindSecret    = "Secret"
	// kindRelease is no Kubernetes kind, but a release in Helm's storage.
	kindRelease = "Release"

	fluxDomain = ".toolkit.fluxcd.io"
)

// groups has the API group of each kind that is read.
var groups = map[string]string{
	kindNamespace: "", kindConfigMap: "", kindSecret: "",
	helmv2.HelmReleaseKind:        helmv2.GroupVersion.Group,
	kustomizev1.KustomizationKind: kustomizev1.GroupVersion.Group,
	sourcev1.GitRepositoryKind:    sourcev1.GroupVersion.Group,
	sourcev1.OCIRepositoryKind:    sourcev1.GroupVersion.Group,
	sourcev1.HelmRepositoryKind:   sourcev1.GroupVersion.Group,
	sourcev1.HelmChartKind:        sourcev1.GroupVersion.Group,
}

// Object is a Kubernetes object, or a release in Helm's storage. Of a Secret it has only the name.
type Object struct {
	key
	content
	// written is nil unless it comes from a file.
	written *model.Object
	release *helmstore.Release
}

type key struct{ Kind, Namespace, Name string }

func (k key) path() string   { return strings.TrimPrefix(k.Namespace+"/"+k.Name, "/") }
func (k key) String() string { return k.Kind + " " + k.path() }

type content struct {
	Metadata   metav1.ObjectMeta `json:"metadata"`
	Spec       json.RawMessage   `json:"spec"`
	Data       map[string]string `json:"data"`
	BinaryData map[string]string `json:"binaryData"`
	SOPS       json.RawMessage   `json:"sops"`
	Status     struct {
		// A HelmRelease's has the same form.
		Inventory *kustomizev1.ResourceInventory `json:"inventory"`
	} `json:"status"`
}

// Decode reads an object as the API server gives it.
func Decode(kind string, data []byte) (*Object, error) {
	o := &Object{}
	err := json.Unmarshal(data, &o.content)
	o.key = key{kind, o.Metadata.Namespace, o.Metadata.Name}
	return o, err
}

// Secret says that a Secret exists.
func Secret(namespace, name string) *Object { return &Object{key: key{kindSecret, namespace, name}} }

// Release is a release in Helm's storage, with the labels of its Secret.
func Release(release *helmstore.Release, labels map[string]string) *Object {
	o := &Object{key: key{kindRelease, release.Namespace, release.Name}, release: release}
	o.Metadata.Labels = labels
	return o
}

// anchor finds the one piece of a file that a YAML error quotes, which may be a password that starts with *.
var anchor = regexp.MustCompile(`unknown anchor '.*`)

// Read gives the objects of files that an import looks at. namespace, which may be empty, is for those that name none.
func Read(namespace string, files ...model.File) ([]*Object, model.Problems) {
	whole := func(apiVersion, kind string) bool { return kind != kindSecret && known(apiVersion, kind) }
	parsed, problems := model.ParseObjects(whole, files...)
	for i, p := range problems {
		if anchor.MatchString(p.Fault) {
			p.Fault = anchor.ReplaceAllString(p.Fault, "unknown anchor")
			p.Remedy = "quote a value that starts with *"
			p.Message = fault.Join(p.Fault, p.Remedy)
			problems[i] = p
		}
	}
	if len(problems) > 0 {
		return nil, problems
	}
	var objects []*Object
	for _, written := range parsed {
		if !known(written.APIVersion, written.Kind) {
			continue
		}
		o := &Object{key: key{written.Kind, cmp.Or(written.Namespace, namespace), written.Name}, written: &written}
		if o.Kind == kindNamespace {
			o.Namespace = ""
		}
		var err error
		if o.Kind != kindSecret {
			err = json.Unmarshal(written.JSON(), &o.content)
		}
		switch {
		case err != nil:
			problems = append(problems, o.misread("", err).Problem)
		case groups[o.Kind] != "" && o.Name == "":
			problems = append(problems, o.problem("metadata.name", "is required"))
		case groups[o.Kind] != "" && o.Namespace == "":
			problems = append(problems,
				o.problem("metadata.namespace", "is not given; build the overlay that sets it, or pass --target-namespace"))
		}
		objects = append(objects, o)
	}
	return objects, problems
}

// known takes any version. Fields that only an older one has are found when the spec is decoded.
func known(apiVersion, kind string) bool {
	group, ok := groups[kind]
	return ok && (group == "" && apiVersion == "v1" || strings.HasPrefix(apiVersion, group+"/"))
}

// live says that o has been in a cluster, so a parent has done its work on it.
func (o *Object) live() bool { return o.written == nil || o.Metadata.UID != "" }

func (o *Object) problem(field, format string, args ...any) v1alpha1.Problem {
	p := v1alpha1.Problem{Field: field, Message: fmt.Sprintf(format, args...)}
	if o.written != nil {
		p = o.written.Problem(field, format, args...)
	}
	p.Document = o.String()
	return p
}

// obstacle is why something cannot be carried.
type obstacle struct{ v1alpha1.Problem }

func (o *Object) obstacle(field, format string, args ...any) *obstacle {
	return &obstacle{o.problem(field, format, args...)}
}

// decode fills one of Flux's spec types, and loses no field in silence.
func (o *Object) decode(spec any) *obstacle {
	if len(o.Spec) == 0 {
		return o.obstacle("spec", "is required")
	}
	unknown, err := strictjson.UnmarshalStrict(o.Spec, spec, strictjson.DisallowUnknownFields)
	if err != nil {
		return o.misread("spec", err)
	}
	for _, err := range unknown {
		if field, ok := errors.AsType[strictjson.FieldError](err); ok {
			return o.obstacle("spec."+field.FieldPath(),
				"is not a field of the Flux API that stackbridge writes; correct it, or migrate to the field that replaces it")
		}
	}
	return nil
}

var typeError = regexp.MustCompile(`cannot unmarshal (\w+).* into Go struct field \w*(\S+) of type`)

// misread words an error of decoding for those who wrote YAML.
func (o *Object) misread(parent string, err error) *obstacle {
	if match := typeError.FindStringSubmatch(err.Error()); match != nil {
		return o.obstacle(strings.TrimPrefix(parent+match[2], "."), "cannot be a %s; correct it, or quote it if it is text",
			strings.NewReplacer("object", "map", "array", "list").Replace(match[1]))
	}
	return o.obstacle(parent, "cannot be read: %v", err)
}

// inventory lists what o has applied, with the API group after each kind.
func (o *Object) inventory() (entries []key) {
	if o.Status.Inventory == nil {
		return nil
	}
	for _, entry := range o.Status.Inventory.Entries {
		if held, ok := readiness.ParseInventoryID(entry.ID); ok {
			entries = append(entries, key{strings.TrimSuffix(held.Kind+"."+held.Group, "."), held.Namespace, held.Name})
		}
	}
	return entries
}

// parent names the Kustomization that has applied o.
func (o *Object) parent() (key, bool) {
	group := kustomizev1.GroupVersion.Group
	k := key{kustomizev1.KustomizationKind, o.Metadata.Labels[group+"/namespace"], o.Metadata.Labels[group+"/name"]}
	return k, k.Name != ""
}
