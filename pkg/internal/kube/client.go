// Package kube connects to a Kubernetes cluster that runs Flux, and watches it.
package kube

import (
	"time"

	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

const requestTimeout = 10 * time.Second

// Client returns a client that reads and writes without a cache.
func Client(config *rest.Config) (client.Client, error) {
	c, err := client.New(timed(config), client.Options{Scheme: scheme, Mapper: mapper})
	if err != nil {
		return nil, err
	}
	return client.WithFieldOwner(c, render.Manager), nil
}

// Metadata returns a client that watches objects without their content.
func Metadata(config *rest.Config) (metadata.Interface, error) {
	return metadata.NewForConfig(tuned(config))
}

// warnings logs each of the API server's once. Flux's own finalizer draws one with every new object.
var warnings = log.NewKubeAPIWarningLogger(log.KubeAPIWarningLoggerOptions{Deduplicate: true})

// tuned leaves throttling to the API server, which knows its load.
func tuned(config *rest.Config) *rest.Config {
	config = rest.CopyConfig(config)
	config.QPS = -1
	config.UserAgent = render.Manager
	config.WarningHandlerWithContext = warnings
	return config
}

// timed is tuned, for clients that do not watch.
func timed(config *rest.Config) *rest.Config {
	config = tuned(config)
	config.Timeout = requestTimeout
	return config
}
