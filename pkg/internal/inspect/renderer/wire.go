package renderer

import (
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/stackbridge/stackbridge/pkg/internal/plan/rendered"
)

// toChild is a job without its artifact's data, or else the answer to what the child has asked.
type toChild struct {
	Job   *Job
	Data  []byte
	Error string
}

// fromChild asks for something, or else ends the job. The first one is empty, and says that the child has started.
type fromChild struct {
	NeedsArtifact bool
	Query         *Query
	Output        []byte
}

type object = map[string]any

// output is a rendered.Output with plain maps, which take one pass to decode where an Unstructured takes three.
type output struct {
	Version, Failure     string
	Objects, Hooks, CRDs []object
	Varies               bool
}

func (o output) encode() []byte {
	data, err := json.Marshal(o)
	if err == nil && len(data) > maxOutput {
		err = errOutputSize
	}
	if err != nil {
		return output{Version: o.Version, Failure: err.Error()}.encode()
	}
	return data
}

var errOutputSize = fmt.Errorf("the rendered objects are larger than %d MiB", maxOutput/mib)

func decodeOutput(data []byte) (rendered.Output, error) {
	var o output
	if err := kjson.Unmarshal(data, &o); err != nil {
		return rendered.Output{}, fmt.Errorf("read the rendered objects: %w", err)
	}
	return rendered.Output{
		Version: o.Version, Failure: o.Failure, Varies: o.Varies, Objects: wrap(o.Objects), Hooks: wrap(o.Hooks), CRDs: wrap(o.CRDs),
	}, nil
}

func wrap(objects []object) (wrapped []*unstructured.Unstructured) {
	for _, o := range objects {
		wrapped = append(wrapped, &unstructured.Unstructured{Object: o})
	}
	return wrapped
}
