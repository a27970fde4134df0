package main

import (
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// cluster is Helm's way to the API server: a genericclioptions.RESTClientGetter without files.
type cluster struct {
	config    *rest.Config
	discovery discovery.CachedDiscoveryInterface
	mapper    apimeta.RESTMapper
	namespace string
}

func newCluster(own *rest.Config, hr *helmv2.HelmRelease, namespace string) (*cluster, error) {
	config := rest.CopyConfig(own)
	if name := hr.Spec.ServiceAccountName; name != "" {
		config.Impersonate.UserName = fmt.Sprintf("system:serviceaccount:%s:%s", hr.Namespace, name)
	}
	live, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	cached := memory.NewMemCacheClient(live)
	return &cluster{config, cached, restmapper.NewDeferredDiscoveryRESTMapper(cached), namespace}, nil
}

func (c *cluster) ToRESTConfig() (*rest.Config, error) { return rest.CopyConfig(c.config), nil }

func (c *cluster) ToRESTMapper() (apimeta.RESTMapper, error) { return c.mapper, nil }

func (c *cluster) ToDiscoveryClient() (discovery.CachedDiscoveryInterface, error) {
	return c.discovery, nil
}

func (c *cluster) ToRawKubeConfigLoader() clientcmd.ClientConfig {
	return clientcmd.NewDefaultClientConfig(clientcmdapi.Config{},
		&clientcmd.ConfigOverrides{Context: clientcmdapi.Context{Namespace: c.namespace}})
}
