package rest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/pins"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

// configRoot is outside the prefix.
const configRoot = "/config/"

type configInput struct {
	request
	Tenant      string `query:"tenant" doc:"The stack's tenant. It defaults to the caller's only one, or else to default."`
	Environment string `query:"environment" doc:"Looks only at the environment of this name, which is never taken for a profile."`
}

func (s *Server) configRoutes() {
	body := s.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[v1alpha1.ConfigSelection](), true, "")
	for _, route := range []struct{ id, path, what string }{
		{"refreshConfig", "", "all of a stack"},
		{"refreshConfigEnv", "/env/{env}", "an environment or a profile"},
		{"refreshConfigLabel", "/label/{label}", "a label"},
		{"refreshConfigApp", "/app/{app}", "an application"},
		{"refreshConfigEnvApp", "/env/{env}/app/{app}", "an application in an environment or a profile"},
	} {
		op := operation(route.id, "POST "+configRoot+"{name}"+route.path, "Ask config servers again for "+route.what)
		op.Path = strings.TrimPrefix(op.Path, prefix)
		answer(s, op, s.refreshConfig)
		// huma consumes a body that its operation describes, so only a copy does.
		item := s.api.OpenAPI().Paths[op.Path]
		item.Post = new(*item.Post)
		item.Post.RequestBody = &huma.RequestBody{
			Description: "Narrows what the path names. It is read as JSON whatever its content type.",
			Content:     map[string]*huma.MediaType{"application/json": {Schema: body}},
		}
	}
}

func (s *Server) refreshConfig(ctx context.Context, in *configInput) (*v1alpha1.ConfigRefreshResult, error) {
	body, err := in.body()
	if err != nil {
		return nil, err
	}
	if in.Environment == "" && in.raw.URL.Query().Has("environment") {
		return nil, refuse(http.StatusUnprocessableEntity, "environment is empty; to pick all, leave it out")
	}
	result, err := s.session(ctx).RefreshConfig(ctx, service.ConfigRefreshRequest{
		Tenant: in.Tenant, Stack: in.name, Environment: in.Environment,
		Selections: pins.Selections{withSlashes(in.path()), withSlashes(body)},
	})
	if err != nil && result != nil {
		refusal := s.explain(ctx, "refreshConfig", err)
		refusal.Refresh = result
		return nil, refusal
	}
	return result, err
}

func (in *configInput) path() v1alpha1.ConfigSelection {
	one := func(name string) []string {
		if value := in.raw.PathValue(name); value != "" {
			return []string{value}
		}
		return nil
	}
	return v1alpha1.ConfigSelection{Label: in.raw.PathValue("label"), Env: one("env"), App: one("app")}
}

// body ignores the content type, because curl sends its data as a form by default.
func (in *configInput) body() (body v1alpha1.ConfigSelection, _ error) {
	data, err := io.ReadAll(in.raw.Body)
	if err != nil {
		return body, unreadable(err)
	}
	data = bytes.TrimSpace(data)
	if len(data) == 0 {
		return body, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err = decoder.Decode(&body); err == nil && decoder.InputOffset() < int64(len(data)) {
		err = errors.New("text follows the object")
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = errors.New("unexpected " + wrong.Value)
	}
	if err != nil {
		return body, refuse(http.StatusBadRequest,
			`the body is not like {"label": "develop", "env": ["dev"], "app": ["alpha"]}: %.200v`, err)
	}
	return body, checkNothingUnset(data)
}

// checkNothingUnset keeps a pipeline's unset variable from widening a refresh. data is an object, or null.
func checkNothingUnset(data []byte) error {
	var fields map[string]json.RawMessage
	if json.Unmarshal(data, &fields) != nil || fields == nil {
		return refuse(http.StatusUnprocessableEntity, "the body is null; to pick all, leave it out")
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if value := string(fields[key]); value == "null" || value == `""` {
			return refuse(http.StatusUnprocessableEntity, "%s is empty; to pick all, leave it out", key)
		}
	}
	return nil
}

// withSlashes reads a config server's way to write a slash. It changes s.App.
func withSlashes(s v1alpha1.ConfigSelection) v1alpha1.ConfigSelection {
	s.Label = strings.ReplaceAll(s.Label, "(_)", "/")
	for i, name := range s.App {
		s.App[i] = strings.ReplaceAll(name, "(_)", "/")
	}
	return s
}
