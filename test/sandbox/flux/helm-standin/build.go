package main

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"helm.sh/helm/v4/pkg/kube"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/kubernetes/scheme"
)

// Build implements [kube.Interface], and saves more than half of the stand-in's work. To validate, Helm parses the API server's
// OpenAPI documents, only to learn that the server checks a kind's fields itself. For Kubernetes' own kinds, that is known.
func (c *pollingClient) Build(reader io.Reader, validate bool) (kube.ResourceList, error) {
	manifest, err := io.ReadAll(reader)
	if err != nil {
		return nil, err
	}
	return c.Client.Build(bytes.NewReader(manifest), validate && !onlyBuiltIn(manifest))
}

func onlyBuiltIn(manifest []byte) bool {
	for decoder := yaml.NewYAMLOrJSONDecoder(bytes.NewReader(manifest), 4096); ; {
		var object *metav1.TypeMeta
		if err := decoder.Decode(&object); err != nil {
			return errors.Is(err, io.EOF)
		}
		if object != nil && (strings.HasSuffix(object.Kind, "List") || !scheme.Scheme.Recognizes(object.GroupVersionKind())) {
			return false
		}
	}
}
