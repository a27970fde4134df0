package kube

import (
	"log/slog"
	"net/http"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

// Accounts makes clients that act as an environment's ServiceAccount, as Flux does.
// They reach whatever its components have deployed, of any kind, and nothing else.
type Accounts struct {
	config *rest.Config
	http   *http.Client
	mapper meta.RESTMapper
	log    *slog.Logger
}

// NewAccounts asks the cluster nothing yet.
func NewAccounts(config *rest.Config, log *slog.Logger) (*Accounts, error) {
	config = timed(config)
	shared, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	discovered, err := apiutil.NewDynamicRESTMapper(config, shared)
	return &Accounts{config, shared, discovered, log}, err
}

// In returns the [Discreet] client for the environment in a namespace.
func (a *Accounts) In(namespace string) client.Client {
	impersonating := &http.Client{Transport: a.transport(namespace), Timeout: a.http.Timeout}
	c, err := client.New(a.config, client.Options{Scheme: scheme, Mapper: a.mapper, HTTPClient: impersonating})
	utilruntime.Must(err) // NewAccounts has made clients of this very config.
	return Discreet(c, a.log)
}

// Server returns the [Discreet] client with the server's own rights, for objects of any kind.
func (a *Accounts) Server() client.Client { return a.In("") }

// transport acts as the environment in a namespace, or as the server if that is empty.
func (a *Accounts) transport(namespace string) http.RoundTripper {
	if namespace == "" {
		return a.http.Transport
	}
	account := transport.ImpersonationConfig{UserName: accountIn(namespace)}
	return transport.NewImpersonatingRoundTripper(account, a.http.Transport)
}

func accountIn(namespace string) string {
	return "system:serviceaccount:" + namespace + ":" + render.Account
}

func impersonationRule() rbacv1.PolicyRule {
	rule := allow("", "serviceaccounts", "impersonate")
	rule.ResourceNames = []string{render.Account}
	return rule
}
