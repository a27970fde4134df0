package rendering

import (
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

func TestADiffStopsAtItsSize(t *testing.T) {
	quarter := v1alpha1.RenderedChange{Objects: []v1alpha1.RenderedObject{
		{Content: make([]byte, largestDiff/8)}, {Fields: []v1alpha1.RenderedField{{To: make([]byte, largestDiff/8)}}},
	}}
	var b budget
	for i := 1; i <= 5; i++ {
		if err := b.spend(quarter); (err != nil) != (i == 5) {
			t.Errorf("quarter %d: %v", i, err)
		}
	}
	if b.spend(v1alpha1.RenderedChange{}) == nil {
		t.Error("a further component would be rendered")
	}
}
