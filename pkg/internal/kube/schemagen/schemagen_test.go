package main

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
)

const root = "../../../.."

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestTheFilesAreCurrent(t *testing.T) {
	for name, want := range must(generate("../../../api/v1alpha1")) {
		if got, _ := os.ReadFile(filepath.Join(root, name)); !bytes.Equal(got, want) {
			t.Errorf("%s is stale; run make generate", name)
		}
	}
}

func validator() func(document []byte) error {
	s := jsonschema.NewCompiler().MustCompile(root + "/schemas/stackbridge.json")
	return func(document []byte) error {
		return s.Validate(must(jsonschema.UnmarshalJSON(bytes.NewReader(must(yaml.YAMLToJSON(document))))))
	}
}

func TestTheExamplesFitTheSchemas(t *testing.T) {
	validate, found := validator(), 0
	examples := os.DirFS(root + "/examples")
	err := fs.WalkDir(examples, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".yaml" {
			return err
		}
		for reader := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(must(fs.ReadFile(examples, path))))); ; {
			document, err := reader.Read()
			if errors.Is(err, io.EOF) {
				return nil
			}
			if strings.Contains("\n"+string(must(document, err)), "\napiVersion: "+v1alpha1.APIVersion) {
				found++
				if err := validate(document); err != nil {
					t.Errorf("%s: %v", path, err)
				}
			}
		}
	})
	if err != nil || found == 0 {
		t.Fatalf("found %d documents: %v", found, err)
	}
}

func TestTheSchemasAgreeWithTheParser(t *testing.T) {
	validate := validator()
	for spec, valid := range map[string]bool{
		`{stack: shop, timeout: 5, onFailure: continue}`:                                    true,
		`{stack: shop, components: {api: null, web: {helm: {version: null}}}}`:              true,
		`{stack: shop, components: {api: {helm: {values: {memory: null}}}}}`:                true,
		`{stack: shop, components: {api: {enabled: "${{ params.api }}"}}}`:                  true,
		`{stack: shop, components: {api: {deletionPolicy: "${{ params.policy }}"}}}`:        true,
		`{stack: shop, components: {api: {helm: {values: "${{ params.values }}"}}}}`:        true,
		`{stack: shop, components: {api: {helm: {release: {maxHistory: "${{ 1 + 1 }}"}}}}}`: true,
		`{stack: shop, sources: {charts: {oci: {insecure: true}}}}`:                         true,

		`{}`:                             false,
		`{stack: shop, componets: {}}`:   false,
		`{stack: shop, onFailure: halt}`: false,
		`{stack: shop, protected: "${{ true }}"}`:                               false,
		`{stack: shop, components: {api: {helm: {versionn: 1.0.0}}}}`:           false,
		`{stack: shop, components: {api: {enabled: maybe}}}`:                    false,
		`{stack: shop, components: {api: {deletionPolicy: keep}}}`:              false,
		`{stack: shop, components: {api: {dependsOn: "${{ params.all }}"}}}`:    false,
		`{stack: shop, components: {api: {helm: {release: {maxHistroy: 1}}}}}`:  false,
		`{stack: shop, components: {api: {helm: {release: {suspend: false}}}}}`: false,
	} {
		document := []byte("{apiVersion: " + v1alpha1.APIVersion + ", kind: Environment, metadata: {name: dev}, spec: " + spec + "}")
		_, problems := model.Parse("", model.File{Data: document})
		if err := validate(document); (err == nil) != valid || (problems == nil) != valid {
			t.Errorf("%s: valid is %t, but the schema says %v, and the parser %v", spec, valid, err, problems)
		}
	}
}
