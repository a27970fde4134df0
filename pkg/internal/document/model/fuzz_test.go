package model

import (
	"bytes"
	"reflect"
	"testing"

	"go.yaml.in/yaml/v3"
)

var seeds = []input{
	layered, overlay,
	helm("values: " + oddValues).withEnv("namespace: {labels: {a: b}, quota: {pods: 1}}").withCluster(privileged),
}

func (in input) text() []byte {
	var documents [][]byte
	for _, file := range in.files() {
		documents = append(documents, file.Data)
	}
	return bytes.Join(documents, []byte("---\n"))
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(cleanJSON))
	f.Add([]byte("kind: List\nitems: [&a {kind: Stack, <<: *a}]"))
	for _, in := range seeds {
		f.Add(in.text())
	}
	f.Fuzz(checkInvariants)
}

// A fuzzer's bytes seldom get past the YAML parser, so this changes whole values.
func TestAnyValueMayBeWrong(t *testing.T) {
	var wrong []*yaml.Node
	for _, text := range []string{"null", "1", `""`, "[null]", "{a: null}", "!bad x", `"${{ null }}"`, `"${{ env }}"`} {
		var document yaml.Node
		if err := yaml.Unmarshal([]byte(text), &document); err != nil {
			t.Fatal(err)
		}
		wrong = append(wrong, document.Content[0])
	}
	for _, in := range seeds {
		all := &yaml.Node{Kind: yaml.SequenceNode}
		read(in.text(), func(y *yaml.Node) bool { all.Content = append(all.Content, y); return true })
		var vary func(*yaml.Node)
		vary = func(parent *yaml.Node) {
			for i, original := range parent.Content {
				if parent.Kind == yaml.MappingNode && i%2 == 0 {
					continue
				}
				for _, parent.Content[i] = range wrong {
					data, err := yaml.Marshal(map[string]any{"kind": "List", "items": all})
					if err != nil {
						t.Fatal(err)
					}
					checkInvariants(t, data)
				}
				parent.Content[i] = original
				vary(original)
			}
		}
		vary(all)
	}
}

// checkInvariants holds for any input: it resolves or says why not, and its stored form means the same.
func checkInvariants(t *testing.T, data []byte) {
	bundle, problems := Parse("", File{"in.yaml", data})
	resolved, more := bundle.Resolve(DefaultTimeout)
	if problems != nil {
		return
	}
	if more == nil && len(resolved) != len(bundle.Environments) {
		t.Fatal("an environment did not resolve, and no problem says why")
	}
	for _, r := range resolved {
		for _, c := range r.Components {
			if (c.Helm == nil) == (c.Kustomize == nil) {
				t.Fatalf("%s has no type, or two", c.Name)
			}
		}
	}
	var stored []File
	for _, d := range documents(bundle) {
		stored = append(stored, File{Data: d.JSON()})
	}
	again, problems := Parse("other", stored...)
	if problems != nil {
		t.Fatalf("the stored form is refused: %v", problems)
	}
	for i, d := range documents(again) {
		if want := documents(bundle)[i]; d.Digest() != want.Digest() || d.key() != want.key() {
			t.Fatalf("%s became %s", want.JSON(), d.JSON())
		}
	}
	if same, _ := again.Resolve(DefaultTimeout); !reflect.DeepEqual(same, resolved) {
		t.Fatal("the stored form resolves differently")
	}
}

func documents(b *Bundle) (all []*Document) {
	for _, s := range b.Stacks {
		all = append(all, &s.Document)
	}
	for _, e := range b.Environments {
		all = append(all, &e.Document)
	}
	for _, c := range b.Clusters {
		all = append(all, &c.Document)
	}
	return all
}
