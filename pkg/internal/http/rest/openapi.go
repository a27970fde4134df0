package rest

import (
	"context"
	"encoding/json"
	"net/http"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

const prefix = "/api/v1"

func newAPI(mux *http.ServeMux, version string) huma.API {
	schemas := huma.NewMapRegistry("#/components/schemas/", huma.DefaultSchemaNamer)
	schemas.RegisterTypeAlias(reflect.TypeFor[huma.ErrorModel](), reflect.TypeFor[replyError]())
	schemas.RegisterTypeAlias(reflect.TypeFor[metav1.ObjectMeta](), reflect.TypeFor[metadata]())
	schemas.RegisterTypeAlias(reflect.TypeFor[v1alpha1.Value](), reflect.TypeFor[any]())
	schemas.RegisterTypeAlias(reflect.TypeFor[v1alpha1.Bool](), reflect.TypeFor[stringOr[bool]]())
	schemas.RegisterTypeAlias(reflect.TypeFor[v1alpha1.Duration](), reflect.TypeFor[stringOr[float64]]())

	return humago.New(mux, huma.Config{
		OpenAPI: &huma.OpenAPI{
			Info: &huma.Info{Title: "stackbridge", Version: version},
			Components: &huma.Components{
				Schemas:         schemas,
				SecuritySchemes: map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}},
			},
			Security: []map[string][]string{{"token": {}}},
		},
		Formats:                      huma.DefaultFormats,
		Transformers:                 []huma.Transformer{ownErrorForm},
		RejectUnknownQueryParameters: true,
	})
}

// metadata is the part of Kubernetes' ObjectMeta that documents use.
type metadata struct {
	Name        string            `json:"name"`
	Namespace   string            `json:"namespace,omitempty" doc:"The tenant."`
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`

	ResourceVersion string `json:"resourceVersion,omitempty" doc:"The version that the stored document must have. It is not stored."`
}

// stringOr describes a value that is a T, or a string such as an expression.
type stringOr[T any] struct{}

// Schema implements [huma.SchemaProvider].
func (stringOr[T]) Schema(schemas huma.Registry) *huma.Schema {
	return &huma.Schema{OneOf: []*huma.Schema{{Type: huma.TypeString}, huma.SchemaFromType(schemas, reflect.TypeFor[T]())}}
}

func (s *Server) describe(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(s.api.OpenAPI())
}

// operation describes a route, given as a method and a path below the prefix.
func operation(id, route, summary string) huma.Operation {
	method, path, _ := strings.Cut(route, " ")
	op := huma.Operation{OperationID: id, Method: method, Path: prefix + path, Summary: summary}
	for _, name := range []string{"tenant", "name", "component", "env", "label", "app"} {
		if strings.Contains(path, "{"+name+"}") {
			op.Parameters = append(op.Parameters, &huma.Param{
				Name: name, In: "path", Required: true, Schema: &huma.Schema{Type: huma.TypeString},
			})
		}
	}
	if method != http.MethodGet {
		op.Parameters = append(op.Parameters, &huma.Param{
			Name: v1alpha1.HeaderReason, In: "header", Schema: &huma.Schema{Type: huma.TypeString},
			Description: "Why the change is made, for the events, as percent-encoded UTF-8.",
		})
	}
	return op
}

// register adds an operation whose output names its own headers and body.
func register[I, O any](s *Server, op huma.Operation, handle func(context.Context, *I) (*O, error)) {
	huma.Register(s.api, op, func(ctx context.Context, in *I) (*O, error) {
		out, err := handle(ctx, in)
		if err != nil {
			return nil, s.explain(ctx, op.OperationID, err)
		}
		return out, nil
	})
}

// answer adds an operation that replies with JSON.
func answer[I, T any](s *Server, op huma.Operation, handle func(context.Context, *I) (T, error)) {
	register(s, op, func(ctx context.Context, in *I) (*struct{ Body T }, error) {
		body, err := handle(ctx, in)
		return &struct{ Body T }{body}, err
	})
}

// list adds an operation that replies with a list, which is never null.
func list[T any](s *Server, op huma.Operation, handle func(context.Context, *request) ([]T, error)) {
	answer(s, op, func(ctx context.Context, in *request) (v1alpha1.List[T], error) {
		items, err := handle(ctx, in)
		return v1alpha1.List[T]{Items: append([]T{}, items...)}, err
	})
}

// named serves a use case that takes the path's tenant and name.
func named[T any](
	s *Server, use func(*service.Session, context.Context, string, string) (T, error),
) func(context.Context, *request) (T, error) {
	return func(ctx context.Context, in *request) (T, error) { return use(s.session(ctx), ctx, in.tenant, in.name) }
}

// posted serves a use case that takes the body too.
func posted[B, T any](
	s *Server, use func(*service.Session, context.Context, string, string, B) (T, error),
) func(context.Context, *withBody[B]) (T, error) {
	return func(ctx context.Context, in *withBody[B]) (T, error) {
		return use(s.session(ctx), ctx, in.tenant, in.name, in.Body)
	}
}

// ofTenant serves a use case that takes the path's tenant alone.
func ofTenant[T any](s *Server, use func(*service.Session, context.Context, string) (T, error)) func(context.Context, *request) (T, error) {
	return func(ctx context.Context, in *request) (T, error) { return use(s.session(ctx), ctx, in.tenant) }
}
