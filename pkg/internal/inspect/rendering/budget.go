package rendering

import (
	"fmt"
	"sync/atomic"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// largestDiff bounds the changes that one diff holds until they are grouped.
const largestDiff = 32 << 20

var errTooLarge = fmt.Errorf("the diff is larger than %d MiB; compare fewer environments or components at once", largestDiff>>20)

// budget counts their bytes.
type budget struct{ spent atomic.Int64 }

func (b *budget) spend(change v1alpha1.RenderedChange) error {
	size := 0
	for _, o := range change.Objects {
		size += len(o.Content)
		for _, f := range o.Fields {
			size += len(f.Path) + len(f.From) + len(f.To)
		}
	}
	if b.spent.Add(int64(size)) > largestDiff {
		return errTooLarge
	}
	return nil
}
