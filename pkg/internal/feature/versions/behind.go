package versions

import (
	"slices"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/imageref"
)

// FirstRelease says when a version was first released in any environment of a stack, and whether it has been Ready in one.
type FirstRelease struct {
	At    time.Time
	Ready bool
}

// Order compares the versions of one component. It never reads meaning into a tag.
type Order struct {
	// first is by the keys of [Ran.Keys].
	first map[string]FirstRelease
	// newest has the latest first release among the images that run well, by repository. newestSource is that of charts and sources.
	newest       map[string]time.Time
	newestSource time.Time
}

// NewOrder takes the first releases of a component, and what it runs in all environments that can be seen.
func NewOrder(first map[string]FirstRelease, everywhere []Ran) Order {
	o := Order{first: first, newest: map[string]time.Time{}}
	later := func(at time.Time, key string) time.Time {
		if release := first[key]; release.Ready && release.At.After(at) {
			return release.At
		}
		return at
	}
	for _, r := range everywhere {
		serving := r.Outgoing
		if r.Phase != v1alpha1.PhaseFailed {
			serving = slices.Concat(serving, r.Images)
			o.newestSource = later(o.newestSource, sourceKey(r.Version))
		}
		for _, image := range serving {
			repository := imageref.Parse(image).Repository
			o.newest[repository] = later(o.newest[repository], image)
		}
	}
	return o
}

// Keys lists the versions whose first releases an [Order] needs for r.
func (r Ran) Keys() []string {
	return slices.Concat(r.Images, r.Outgoing, []string{sourceKey(r.Version)})
}

// Describe fills in c with r, as users see it.
func (o Order) Describe(r Ran, c *v1alpha1.RunningComponent) {
	c.Version = r.Version
	c.Behind = o.before(sourceKey(r.Version), o.newestSource)
	c.Phase = r.Phase
	c.Unseen = r.Unseen
	c.ChangedByHand = r.ByHand
	for _, image := range r.Outgoing {
		c.Images = append(c.Images, v1alpha1.RunningImage{Image: image, Use: v1alpha1.ImageOutgoing, Behind: o.behind(image)})
	}
	for _, image := range r.Images {
		// A component that runs two versions of an image on purpose is not behind itself.
		current := slices.ContainsFunc(ofRepository(r.Images, image), func(other string) bool { return !o.behind(other) })
		c.Images = append(c.Images, v1alpha1.RunningImage{Image: image, Use: v1alpha1.ImageCurrent, Behind: !current})
	}
	for _, image := range r.Jobs {
		c.Images = append(c.Images, v1alpha1.RunningImage{Image: image, Use: v1alpha1.ImageJob})
	}
}

func (o Order) behind(image string) bool {
	return o.before(image, o.newest[imageref.Parse(image).Repository])
}

func (o Order) before(key string, at time.Time) bool {
	release, known := o.first[key]
	return known && release.At.Before(at)
}
