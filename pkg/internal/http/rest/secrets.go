package rest

import (
	"context"
	"io"

	"github.com/danielgtaylor/huma/v2"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

const secretPath = environmentPath + "/secrets/{secret}"

type secretInput struct {
	request
	Secret string `path:"secret"`
}

func (s *Server) secretRoutes() {
	list(s, operation("listSecrets", "GET "+environmentPath+"/secrets", "List an environment's stored secrets, without their values"),
		named(s, (*service.Session).Secrets))
	register(s, operation("setSecret", "PUT "+secretPath, "Store a secret's value"),
		func(ctx context.Context, in *secretInput) (*struct{}, error) {
			value, err := io.ReadAll(io.LimitReader(in.raw.Body, v1alpha1.MaxSecretBytes+1))
			if err != nil {
				return nil, unreadable(err)
			}
			return nil, s.session(ctx).SetSecret(ctx, in.tenant, in.name, in.Secret, value)
		})
	// Described only now, or huma would parse the body, and could quote it in an error.
	s.api.OpenAPI().Paths[prefix+secretPath].Put.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{
		"application/octet-stream": {Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}},
	}}
	register(s, operation("deleteSecret", "DELETE "+secretPath, "Delete a stored secret that no component reads"),
		func(ctx context.Context, in *secretInput) (*struct{}, error) {
			return nil, s.session(ctx).DeleteSecret(ctx, in.tenant, in.name, in.Secret)
		})
}
