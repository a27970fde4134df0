package rest

import (
	"context"
	"net/http"
	"reflect"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

func (s *Server) documentRoutes() {
	answer(s, operation("apply", "POST /apply", "Store all the documents given, or none"), s.apply)
	paths := s.api.OpenAPI().Paths
	file := &huma.Schema{Type: huma.TypeString, Format: "binary"}
	// A body is described after its route is added, or huma would parse it and lose the line numbers.
	paths[prefix+"/apply"].Post.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{
		"application/yaml": {Schema: file},
		"multipart/form-data": {Schema: &huma.Schema{
			Type: huma.TypeObject, Properties: map[string]*huma.Schema{"file": {Type: huma.TypeArray, Items: file}},
		}},
	}}

	list(s, operation("listStacks", "GET /tenants/{tenant}/stacks", "List a tenant's stacks"),
		ofTenant(s, (*service.Session).Stacks))
	list(s, operation("listEnvironments", "GET /tenants/{tenant}/environments", "List a tenant's environments"),
		ofTenant(s, (*service.Session).Environments))
	list(s, operation("listClusters", "GET /clusters", "List the clusters"),
		func(ctx context.Context, _ *request) ([]v1alpha1.ClusterStatus, error) {
			return s.session(ctx).Clusters(ctx)
		})

	documents{s, v1alpha1.KindStack}.routes("/tenants/{tenant}/stacks/{name}", reflect.TypeFor[v1alpha1.Stack]())
	documents{s, v1alpha1.KindEnvironment}.routes(environmentPath, reflect.TypeFor[v1alpha1.Environment]())
	documents{s, v1alpha1.KindCluster}.routes("/clusters/{name}", reflect.TypeFor[v1alpha1.Cluster]())
}

type applyInput struct {
	request
	Tenant       string `query:"tenant" doc:"Owns the documents that name no metadata.namespace."`
	AllowReplace bool   `query:"allowReplace" doc:"Permits changes that uninstall a component."`
	TakeOver     bool   `query:"takeOver" doc:"Claims documents that a Kubernetes resource manages."`
	DryRun       bool   `query:"dryRun" doc:"Stores nothing, and gives the diffs."`
	Rendered     bool   `query:"rendered" doc:"Has a dry run also render the charts and overlays that change."`
}

func (s *Server) apply(ctx context.Context, in *applyInput) (*v1alpha1.ApplyResult, error) {
	files, err := in.files()
	if err != nil {
		return nil, err
	}
	return s.session(ctx).Apply(ctx, service.ApplyRequest{
		Tenant: in.Tenant, Files: files, AllowReplace: in.AllowReplace, ForceManager: in.TakeOver, DryRun: in.DryRun,
		Rendered: in.Rendered,
	})
}

// documents serves single documents of one kind.
type documents struct {
	server *Server
	kind   string
}

func (d documents) routes(path string, document reflect.Type) {
	spec := d.server.api.OpenAPI()
	content := &huma.MediaType{Schema: spec.Components.Schemas.Schema(document, true, "")}

	get := operation("get"+d.kind, "GET "+path, "Read the "+d.kind+" as it is stored")
	get.Responses = map[string]*huma.Response{"200": {Content: map[string]*huma.MediaType{"application/json": content}}}
	switch d.kind {
	case v1alpha1.KindStack:
		register(d.server, get, func(ctx context.Context, in *versionInput) (*storedOutput, error) {
			return d.get(ctx, &in.request, in.Version)
		})
	case v1alpha1.KindEnvironment:
		get.Description = "With revision or at, it is read as that revision had it, with the overrides laid over it."
		register(d.server, get, d.getEnvironment)
	default:
		register(d.server, get, func(ctx context.Context, in *request) (*storedOutput, error) { return d.get(ctx, in, 0) })
	}

	answer(d.server, operation("put"+d.kind, "PUT "+path, "Create or replace the "+d.kind), d.put)
	spec.Paths[prefix+path].Put.RequestBody = &huma.RequestBody{
		Required: true, Content: map[string]*huma.MediaType{"application/json": content, "application/yaml": content},
	}

	remove := operation("delete"+d.kind, "DELETE "+path, "Delete the "+d.kind)
	if d.kind == v1alpha1.KindEnvironment {
		remove.DefaultStatus = http.StatusAccepted
		remove.Description = "It is Deleting until its status gives 404."
		register(d.server, remove, func(ctx context.Context, in *deleteEnvironmentInput) (*struct{}, error) {
			request, err := in.deleteRequest()
			if err == nil {
				_, err = d.server.session(ctx).DeleteEnvironment(ctx, request)
			}
			return &struct{}{}, err
		})
	} else {
		register(d.server, remove, d.delete)
	}
}

type versionInput struct {
	request
	Version int `query:"version" minimum:"1" maximum:"2147483647" doc:"Defaults to the newest."`
}

type storedOutput struct {
	ContentType string `header:"Content-Type" hidden:"true"`
	ETag        string `header:"ETag"`
	Version     string `header:"Stackbridge-Resource-Version" doc:"As the document's metadata.resourceVersion, it makes an apply fail after a change."` //nolint:lll // A tag cannot be wrapped.
	Body        []byte
}

func (d documents) get(ctx context.Context, in *request, version int) (*storedOutput, error) {
	stored, err := d.server.session(ctx).Document(ctx, in.ref(d.kind), version)
	return &storedOutput{
		ContentType: "application/json", ETag: `"` + stored.ETag + `"`, Version: stored.ResourceVersion, Body: stored.JSON,
	}, err
}

type pastInput struct {
	request
	Revision int       `query:"revision" minimum:"1" maximum:"2147483647" doc:"Picks a revision by its number."`
	At       time.Time `query:"at" doc:"Picks the revision that was the active one at this time."`
}

// environmentOutput is a storedOutput with the headers of a past document.
type environmentOutput struct {
	ContentType  string `header:"Content-Type" hidden:"true"`
	ETag         string `header:"ETag"`
	Version      string `header:"Stackbridge-Resource-Version" doc:"As the document's metadata.resourceVersion, it makes an apply fail after a change."` //nolint:lll // A tag cannot be wrapped.
	Revision     string `header:"Stackbridge-Revision" doc:"The number of the revision that was picked."`
	StackVersion string `header:"Stackbridge-Stack-Version" doc:"The version of the Stack in that revision."`
	Body         []byte
}

func (d documents) getEnvironment(ctx context.Context, in *pastInput) (*environmentOutput, error) {
	if in.Revision == 0 && in.At.IsZero() {
		out, err := d.get(ctx, &in.request, 0)
		return &environmentOutput{ContentType: out.ContentType, ETag: out.ETag, Version: out.Version, Body: out.Body}, err
	}
	past, err := d.server.session(ctx).PastEnvironment(ctx, in.tenant, in.name, service.When{Revision: in.Revision, At: in.At})
	return &environmentOutput{
		ContentType: "application/json", ETag: `"` + past.ETag + `"`, Body: past.JSON,
		Revision: strconv.Itoa(past.Revision), StackVersion: strconv.Itoa(past.StackVersion),
	}, err
}

type putInput struct {
	request
	IfMatch      string `header:"If-Match" doc:"The ETag that the stored document must have, or * for any."`
	AllowReplace bool   `query:"allowReplace" doc:"Permits changes that uninstall a component."`
	TakeOver     bool   `query:"takeOver" doc:"Claims documents that a Kubernetes resource manages."`
}

func (d documents) put(ctx context.Context, in *putInput) (*v1alpha1.ApplyResult, error) {
	tag, err := unquote(in.IfMatch)
	if err != nil {
		return nil, err
	}
	files, err := in.files()
	if err != nil {
		return nil, err
	}
	return d.server.session(ctx).Apply(ctx, service.ApplyRequest{
		Tenant: in.tenant, Files: files, AllowReplace: in.AllowReplace, ForceManager: in.TakeOver, Only: new(in.ref(d.kind)), IfMatch: tag,
	})
}

type deleteInput struct {
	request
	IfMatch string `header:"If-Match" doc:"The ETag that the stored document must have, or * for any."`
}

func (d documents) delete(ctx context.Context, in *deleteInput) (*struct{}, error) {
	tag, err := unquote(in.IfMatch)
	if err != nil {
		return nil, err
	}
	return &struct{}{}, d.server.session(ctx).Delete(ctx, in.ref(d.kind), tag)
}
