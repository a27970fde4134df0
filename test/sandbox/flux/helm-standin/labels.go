package main

import (
	"bytes"
	"errors"
	"io"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	ssautils "github.com/fluxcd/pkg/ssa/utils"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// label adds commonMetadata and the labels that name the HelmRelease.
func label(hr *helmv2.HelmRelease, manifest []byte) (*bytes.Buffer, error) {
	objects, err := decode(bytes.NewReader(manifest))
	if err != nil {
		return nil, err
	}
	if common := hr.Spec.CommonMetadata; common != nil {
		ssautils.SetCommonMetadata(objects, common.Labels, common.Annotations)
	}
	ssautils.SetCommonMetadata(objects, map[string]string{
		helmv2.GroupVersion.Group + "/name": hr.Name, helmv2.GroupVersion.Group + "/namespace": hr.Namespace,
	}, nil)
	text, err := ssautils.ObjectsToYAML(objects)
	return bytes.NewBufferString(text), err
}

// decode keeps every object. ssautils.ReadObjects would drop some that are invalid, and let the release succeed.
func decode(manifest io.Reader) (objects []*unstructured.Unstructured, err error) {
	for decoder := yaml.NewYAMLToJSONDecoder(manifest); ; {
		object := &unstructured.Unstructured{}
		switch err := decoder.Decode(object); {
		case errors.Is(err, io.EOF):
			return objects, nil
		case err != nil:
			return nil, err
		case len(object.Object) == 0:
		default:
			objects = append(objects, object)
		}
	}
}
