// Package kube connects to a Kubernetes cluster that runs Flux, and watches it.
package kube

import (
	"errors"
	"fmt"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/stackbridge/stackbridge/pkg/internal/render"
)

const requestTimeout = 10 * time.Second

// Home finds the server's own cluster as kubectl would, and the namespace that goes with it.
func Home(kubeconfig, context string) (*rest.Config, string, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = kubeconfig
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: context})
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		err = errors.New("none was found; pass --kubeconfig, set KUBECONFIG, or run in a Pod")
	}
	if err != nil {
		return nil, "", fmt.Errorf("kubeconfig: %w", err)
	}
	namespace, _, err := loader.Namespace()
	return config, namespace, err
}

// Client returns a client that reads and writes without a cache.
func Client(config *rest.Config) (client.Client, error) {
	config = tuned(config)
	config.Timeout = requestTimeout
	c, err := client.New(config, client.Options{Scheme: scheme, Mapper: mapper})
	if err != nil {
		return nil, err
	}
	return client.WithFieldOwner(c, render.Manager), nil
}

// warnings logs each of the API server's once. Flux's own finalizer draws one with every new object.
var warnings = log.NewKubeAPIWarningLogger(log.KubeAPIWarningLoggerOptions{Deduplicate: true})

// tuned leaves throttling to the API server, which knows its load.
func tuned(config *rest.Config) *rest.Config {
	config = rest.CopyConfig(config)
	config.QPS, config.UserAgent = -1, render.Manager
	config.WarningHandlerWithContext = warnings
	return config
}
