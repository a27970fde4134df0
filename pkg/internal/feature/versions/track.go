package versions

import (
	"math"
	"slices"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/imageref"
)

// Verdict is a period in which a component was Ready or Failed.
type Verdict struct {
	Ran
	// Environment is a UID.
	Environment string
	Took        time.Duration
}

// TrackRecord sums up those verdicts that were given on the images. They come oldest first.
func TrackRecord(verdicts []Verdict, images []string) (record v1alpha1.TrackRecord) {
	last, took := map[string]v1alpha1.Phase{}, map[string]time.Duration{}
	for _, v := range verdicts {
		if v.ByHand || !v.has(images) {
			continue
		}
		last[v.Environment] = v.Phase
		if v.Phase == v1alpha1.PhaseReady && took[v.Environment] == 0 {
			took[v.Environment] = v.Took
		}
	}
	var times []time.Duration
	for environment, phase := range last {
		if phase == v1alpha1.PhaseReady {
			record.Ready++
		} else {
			record.Failed++
		}
		if took[environment] > 0 {
			times = append(times, took[environment])
		}
	}
	if n := len(times); n > 0 {
		slices.Sort(times)
		record.MedianSeconds = int(math.Ceil((times[(n-1)/2] + times[n/2]).Seconds() / 2))
	}
	return record
}

// has reports whether r had one of the images, and no other version in place of any. A hook's image may never have been seen.
func (r Ran) has(images []string) bool {
	own := slices.Concat(r.Images, r.Jobs)
	isOwn := func(image string) bool { return slices.Contains(own, image) }
	isReplaced := func(image string) bool { return !isOwn(image) && len(ofRepository(own, image)) > 0 }
	return len(images) == 0 || slices.ContainsFunc(images, isOwn) && !slices.ContainsFunc(images, isReplaced)
}

// ofRepository picks the images that have the same repository as like.
func ofRepository(images []string, like string) []string {
	repository := imageref.Parse(like).Repository
	return slices.DeleteFunc(slices.Clone(images), func(image string) bool { return imageref.Parse(image).Repository != repository })
}
