// Schemagen writes crds/ and schemas/ from the API's Go types and their comments.
//
//	schemagen API-FOLDER ROOT-FOLDER
package main

import (
	"encoding/json"
	"log"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

const notice = "Generated from pkg/api/v1alpha1 by make generate. Do not edit."

var documents = []reflect.Type{
	reflect.TypeFor[v1alpha1.Stack](),
	reflect.TypeFor[v1alpha1.Environment](),
	reflect.TypeFor[v1alpha1.Cluster](),
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: schemagen API-FOLDER ROOT-FOLDER")
	}
	files, err := generate(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(os.Args[2], name), content, 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

// generate gives the content of each file, by its path from the root.
func generate(api string) (map[string][]byte, error) {
	src, err := readSource(api)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for _, document := range documents {
		crd := src.definition(document)
		text, err := yaml.Marshal(map[string]any{
			"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
			"metadata": map[string]string{"name": crd.Names.Plural + "." + crd.Group}, "spec": crd,
		})
		if err != nil {
			return nil, err
		}
		files["crds/"+crd.Names.Plural+".yaml"] = append([]byte("# "+notice+"\n"), text...)

		if text, err = json.MarshalIndent(src.editorSchema(document), "", "  "); err != nil {
			return nil, err
		}
		files["schemas/"+schemaFile(document)] = append(text, '\n')
	}
	text, err := json.MarshalIndent(anyDocument(), "", "  ")
	files["schemas/stackbridge.json"] = append(text, '\n')
	return files, err
}

func schemaFile(document reflect.Type) string { return strings.ToLower(document.Name()) + ".json" }
