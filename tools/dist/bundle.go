package main

import (
	"bytes"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"text/template"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	decoding "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

// bundleTemplates are the parts of the OLM bundle that the chart does not give.
//
//go:embed bundle
var bundleTemplates embed.FS

// bundleData is what those templates read.
type bundleData struct {
	Version, Image string
	Annotations    map[string]string
	// The rest is from the chart.
	Deployment, Rules, ClusterRules any
}

var bundleAnnotations = map[string]string{
	"operators.operatorframework.io.bundle.mediatype.v1":       "registry+v1",
	"operators.operatorframework.io.bundle.manifests.v1":       "manifests/",
	"operators.operatorframework.io.bundle.metadata.v1":        "metadata/",
	"operators.operatorframework.io.bundle.package.v1":         "stackbridge",
	"operators.operatorframework.io.bundle.channels.v1":        "stable",
	"operators.operatorframework.io.bundle.channel.default.v1": "stable",
}

// bundle rearranges the chart's objects as OLM wants them, so that the two cannot differ.
func (r release) bundle(chart string) (files, error) {
	objects, err := r.render(chart)
	if err != nil {
		return nil, err
	}
	content := files{}
	data := bundleData{Version: r.version, Image: r.tag.String(), Annotations: bundleAnnotations}
	for _, object := range objects {
		switch kind := object.GetKind(); {
		case kind == "ServiceAccount", strings.HasSuffix(kind, "RoleBinding"):
			// OLM makes these from the permissions.
		case kind == "Deployment":
			data.Deployment = object.Object["spec"]
		case kind == "Role":
			data.Rules = object.Object["rules"]
		case kind == "ClusterRole" && !strings.HasPrefix(object.GetName(), "stackbridge-deployer"):
			data.ClusterRules = object.Object["rules"]
		default:
			name := fmt.Sprintf("manifests/%s.%s.yaml", object.GetName(), strings.ToLower(kind))
			if content[name], err = yaml.Marshal(object.Object); err != nil {
				return nil, err
			}
		}
	}
	return content, data.fill(content)
}

// render returns the chart's objects for OpenShift, with no trace of Helm or of a namespace.
func (r release) render(chart string) (objects []*unstructured.Unstructured, err error) {
	text, err := run(exec.Command(r.helm, "template", "stackbridge", chart, "--set=openshift.enabled=true,existingSecret=stackbridge"))
	if err != nil {
		return nil, err
	}
	for decoder := decoding.NewYAMLToJSONDecoder(bytes.NewReader(text)); ; {
		object := &unstructured.Unstructured{}
		if err := decoder.Decode(object); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, fmt.Errorf("reading the rendered chart: %w", err)
		}
		object.SetNamespace("")
		unstructured.RemoveNestedField(object.Object, "metadata", "annotations", "helm.sh/resource-policy")
		unstructured.RemoveNestedField(object.Object, "metadata", "labels", "app.kubernetes.io/managed-by")
		unstructured.RemoveNestedField(object.Object, "spec", "template", "metadata", "labels", "app.kubernetes.io/managed-by")
		objects = append(objects, object)
	}
}

func (d bundleData) fill(content files) error {
	templates, err := template.New("").Funcs(template.FuncMap{"json": func(value any) (string, error) {
		text, err := json.Marshal(value)
		return string(text), err
	}}).ParseFS(bundleTemplates, "bundle/*")
	if err != nil {
		return err
	}
	for path, name := range map[string]string{
		"manifests/stackbridge.clusterserviceversion.yaml": "clusterserviceversion.yaml.tmpl",
		"metadata/annotations.yaml":                        "annotations.yaml.tmpl",
		"Dockerfile":                                       "Dockerfile.tmpl",
	} {
		var text bytes.Buffer
		if err := templates.ExecuteTemplate(&text, name, d); err != nil {
			return err
		}
		content[path] = text.Bytes()
	}
	return nil
}
