package rendered

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"path"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	k8syaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
)

// The numbers of a decoy are valid as ports, and above those that charts use.
const (
	firstDecoyNumber = 61000
	decoyNumbers     = 4000
)

// Decoy gives a Secret with the same keys and other values, which tell nothing of the real ones.
// A value that is a map in YAML or JSON keeps its structure, its booleans and its nulls, so that a chart can still read it.
func Decoy(secret *unstructured.Unstructured) *unstructured.Unstructured {
	decoy := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Secret"}}
	decoy.SetName(secret.GetName())
	decoy.SetNamespace(secret.GetNamespace())
	decoy.SetLabels(secret.GetLabels())
	// Any other annotation can be a copy or a digest of the data.
	for key, value := range secret.GetAnnotations() {
		if strings.HasPrefix(key, "meta.helm.sh/") {
			plain.With(decoy.Object, []string{"metadata", "annotations", key}, value)
		}
	}
	for _, field := range []string{"type", "immutable"} {
		if value, ok := secret.Object[field]; ok {
			decoy.Object[field] = value
		}
	}
	for key, value := range dataOf(secret) {
		text := decoyText(secret.GetName()+"/"+key, value)
		plain.With(decoy.Object, []string{"data", key}, base64.StdEncoding.EncodeToString([]byte(text)))
	}
	return decoy
}

// dataOf gives a Secret's values, decoded. A chart can render data that is no base64.
func dataOf(secret *unstructured.Unstructured) map[string]string {
	values := map[string]string{}
	for _, field := range []string{"data", "stringData"} {
		entries, _ := secret.Object[field].(map[string]any)
		for key, value := range entries {
			values[key] = textOf(value)
			if decoded, err := base64.StdEncoding.DecodeString(values[key]); err == nil && field == "data" {
				values[key] = string(decoded)
			}
		}
	}
	return values
}

func decoyText(place, value string) string {
	fields, ok := structureOf(place, value)
	switch {
	case !ok:
		return textOf(decoyValue(place, value))
	case len(fields) == 0, json.Valid([]byte(value)):
		return string(plain.Encode(decoyValue(place, fields)))
	}
	text, _ := yaml.Marshal(decoyValue(place, fields)) // Plain values always encode.
	return string(text)
}

// structureOf reads the value of a key as Helm reads values, if it is a map.
func structureOf(key, value string) (fields map[string]any, ok bool) {
	isFile := path.Ext(key) == ".yaml" || path.Ext(key) == ".yml" || path.Base(key) == "values"
	// To YAML, a password in braces or with a colon can be a map, whose key would show.
	if !isFile && !json.Valid([]byte(value)) && (!strings.Contains(value, ":") || !strings.Contains(value, "\n")) {
		return nil, false
	}
	err := k8syaml.Unmarshal([]byte(value), &fields)
	return fields, err == nil && (fields != nil || isFile)
}

func decoyValue(place string, value any) any {
	sum := sha256.Sum256([]byte(place))
	switch v := value.(type) {
	case nil, bool:
		return v
	case string:
		// It is valid as a name, as a label and as base64.
		return fmt.Sprintf("decoy%x", sum)[:16]
	case map[string]any:
		fields := map[string]any{}
		for key, field := range v {
			fields[key] = decoyValue(place+"."+key, field)
		}
		return fields
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = decoyValue(fmt.Sprint(place, "[", i, "]"), item)
		}
		return items
	}
	return firstDecoyNumber + int(binary.BigEndian.Uint32(sum[:])%decoyNumbers)
}
