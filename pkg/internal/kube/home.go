package kube

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

// The errors of reading a Secret wrap one of these.
var (
	ErrNoSecret = errors.New("there is no Secret")
	ErrUnread   = errors.New("cannot read Secret")
)

// Home is the server's own cluster, and the namespace there whose Secrets lead to all else.
type Home struct {
	Namespace string
	config    *rest.Config
	client    client.Client
}

// FindHome looks for a cluster as kubectl would. Each argument may be empty.
func FindHome(kubeconfig, context, namespace string) (*Home, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = kubeconfig
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: context})
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		err = fault.New("none was found").Fix("pass --kubeconfig, set KUBECONFIG, or run in a Pod")
	}
	if err != nil {
		return nil, fmt.Errorf("kubeconfig: %w", err)
	}
	usual, _, err := loader.Namespace()
	if err != nil {
		return nil, fmt.Errorf("kubeconfig: %w", err)
	}
	c, err := Client(config)
	return &Home{Namespace: cmp.Or(namespace, usual), config: config, client: c}, err
}

// Secret reads the data of a Secret in the server's namespace. A nil ref has none.
func (h *Home) Secret(ctx context.Context, ref *v1alpha1.SecretRef) (map[string][]byte, error) {
	if ref == nil {
		return nil, nil
	}
	var secret corev1.Secret
	switch err := h.client.Get(ctx, client.ObjectKey{Namespace: h.Namespace, Name: ref.Name}, &secret); {
	case apierrors.IsNotFound(err):
		return nil, fmt.Errorf("%w %s in namespace %s of the server's own cluster", ErrNoSecret, ref.Name, h.Namespace)
	case err != nil:
		return nil, fmt.Errorf("%w %s/%s: %w", ErrUnread, h.Namespace, ref.Name, err)
	}
	return secret.Data, nil
}

// Access is a way to reach a cluster.
type Access struct {
	Config *rest.Config
	// Digest changes when the kubeconfig does.
	Digest [sha256.Size]byte
}

// Access reads the kubeconfig in a Secret. A nil ref stands for the server's own cluster.
func (h *Home) Access(ctx context.Context, ref *v1alpha1.SecretRef) (Access, error) {
	if ref == nil {
		return Access{Config: h.config}, nil
	}
	data, err := h.Secret(ctx, ref)
	if err != nil {
		return Access{}, err
	}
	kubeconfig := []byte(cmp.Or(string(data["value"]), string(data["value.yaml"])))
	config, err := selfContained(kubeconfig)
	if err != nil {
		return Access{}, fmt.Errorf("the kubeconfig in Secret %s/%s %w", h.Namespace, ref.Name, err)
	}
	return Access{config, sha256.Sum256(kubeconfig)}, nil
}

// selfContained refuses a kubeconfig that would have the server run a program or
// read its own files. No error quotes the kubeconfig, which is secret.
func selfContained(kubeconfig []byte) (*rest.Config, error) {
	if len(kubeconfig) == 0 {
		return nil, fault.New("is missing").Fix("put it under the key value or value.yaml")
	}
	parsed, err := clientcmd.Load(kubeconfig)
	if err != nil {
		return nil, fault.New("cannot be parsed").Fix("try it with kubectl --kubeconfig")
	}
	flatten := fault.New("names a file").Fix("inline it with: kubectl config view --minify --flatten")
	for _, user := range parsed.AuthInfos {
		if user.Exec != nil || user.AuthProvider != nil {
			return nil, fault.New("runs a program or provider to sign in").Fix("give it a token or a client certificate")
		}
		if user.TokenFile != "" || user.ClientCertificate != "" || user.ClientKey != "" {
			return nil, flatten
		}
	}
	for _, cluster := range parsed.Clusters {
		if cluster.CertificateAuthority != "" {
			return nil, flatten
		}
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*parsed, "", &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, fault.New("has no usable current context").Fix("try it with kubectl --kubeconfig")
	}
	return config, nil
}
