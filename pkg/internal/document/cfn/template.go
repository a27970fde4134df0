package cfn

import (
	"encoding/json"
	"fmt"

	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

// AWS's limits, in bytes of JSON without space.
const (
	maxTemplate     = 51_200
	maxInlinePolicy = 10_240
	maxTrustPolicy  = 2048
	maxEnv          = 4096
)

// object is a part of a template. Users' text is only ever a value in one, and no function reads it.
type object = map[string]any

type resource struct {
	Type                string   `json:"Type"`
	DependsOn           []string `json:"DependsOn,omitempty"`
	DeletionPolicy      string   `json:"DeletionPolicy,omitempty"`
	UpdateReplacePolicy string   `json:"UpdateReplacePolicy,omitempty"`
	Properties          object   `json:"Properties"`
}

// Excess is a limit of AWS that a stack is over.
type Excess struct {
	// Field is the path within the component.
	Field []string
	Err   error
}

type template struct {
	*Stack
	resources map[string]*resource
	excesses  []Excess
}

// Template gives the stack's template, in equal bytes for equal stacks, and what AWS would refuse in it as too large.
func (s *Stack) Template() (json.RawMessage, []Excess) {
	t := &template{Stack: s, resources: map[string]*resource{}}
	for key, k := range sorted(s.Keys) {
		t.key(key, k)
	}
	for key, b := range sorted(s.Buckets) {
		t.bucket(key, b)
	}
	for key, topic := range sorted(s.Topics) {
		t.topic(key, topic)
	}
	for key, q := range sorted(s.Queues) {
		t.queue(key, q)
	}
	for key, f := range sorted(s.Functions) {
		t.function(key, f)
	}
	if s.Role != nil {
		t.podRole(*s.Role)
	}
	body := encode(object{
		"AWSTemplateFormatVersion": "2010-09-09",
		"Description": fmt.Sprintf("stackbridge: component %s of environment %s of tenant %s",
			s.Component, s.Environment, s.Tenant),
		"Resources": t.resources,
	})
	t.limit(len(body), maxTemplate, "the template", "split the component")
	return body, t.excesses
}

func (t *template) add(id, typ string, properties object) *resource {
	t.resources[id] = &resource{Type: typ, Properties: properties}
	return t.resources[id]
}

func (t *template) limit(size, most int, what, wayOut string, field ...string) {
	if size > most {
		err := fault.New("%s would have %d bytes, and AWS allows %d", what, size, most).Fix("%s", wayOut)
		t.excesses = append(t.excesses, Excess{field, err})
	}
}

// keep sets what becomes of a resource that holds data. A stack must be written with
// RetainExceptOnCreate, or what a failed attempt has made stays in the way of the next.
func (r *resource) keep(k Keeping) {
	r.DeletionPolicy = "Delete"
	if k.Retained() {
		r.DeletionPolicy = "Retain"
	}
	r.UpdateReplacePolicy = r.DeletionPolicy
}

func ref(id string) object   { return object{"Ref": id} }
func arnOf(id string) object { return object{"Fn::GetAtt": []string{id, "Arn"}} }

func keyARN(key string) object { return arnOf(logicalID("Key", key)) }

func encode(v any) []byte {
	data, _ := json.Marshal(v) // A template holds only text, numbers, lists and maps.
	return data
}
