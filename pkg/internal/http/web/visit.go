package web

import (
	"context"
	"net/http"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

// visit is one request by someone who has signed in.
type visit struct {
	*service.Session
	request *http.Request
	caller  access.Caller
	cookie  cookie
	// until is when the sign-in has to be looked at again.
	until time.Time
	// restored is set while the database is a restored backup that no admin has confirmed.
	restored bool
}

func (v *visit) tenant() string { return v.request.PathValue("tenant") }

func (v *visit) name() string { return v.request.PathValue("name") }

func (v *visit) posted() bool { return v.request.Method == http.MethodPost }

// field is a form's value. Only a POST has one in its body, and only its body counts.
func (v *visit) field(name string) string {
	if v.posted() {
		return v.request.PostFormValue(name)
	}
	return v.request.URL.Query().Get(name)
}

func (v *visit) deploys(tenant string) bool { return v.caller.Has(v1alpha1.RoleDeployer, tenant) }

// eachTenant joins the lists of the tenants that the visitor may see.
func eachTenant[T any](ctx context.Context, v *visit, list func(context.Context, string) ([]T, error)) (all []T, err error) {
	tenants, err := v.Tenants(ctx)
	for _, tenant := range tenants {
		some, err := list(ctx, tenant)
		if err != nil {
			return nil, err
		}
		all = append(all, some...)
	}
	return all, err
}
