package tested

import (
	"path"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
)

// Lacks lists the expected images that do not run, or beside which a version runs that was not tested.
func (e Expectation) Lacks(running contents.Contents) []v1alpha1.Lack {
	return e.lacks(running, func(Image, v1alpha1.Lack) bool { return true })
}

// Predict lists what the side will lack, as far as that shows before a release. running is what it runs
// before, and stays reports whether the release leaves a component as it is.
func (s Side) Predict(e Expectation, running contents.Contents, stays func(component string) bool) []v1alpha1.Lack {
	return e.lacks(running, func(i Image, lack v1alpha1.Lack) bool {
		return stays(i.Component) || s.keepsOtherImage(i, lack.Runs)
	})
}

// keepsOtherImage reports whether the side's documents go on asking for an image that runs, and not for the expected one.
func (s Side) keepsOtherImage(i Image, runs []string) bool {
	texts := s.Model.Texts(i.Component)
	mentions := func(r reference) bool {
		return slices.ContainsFunc(texts, func(text string) bool {
			return text == r.version() || strings.HasSuffix(text, ":"+r.version()) || strings.HasSuffix(text, "@"+r.version())
		})
	}
	return !mentions(parse(i.Image)) && slices.ContainsFunc(runs, func(text string) bool {
		// A version alone could be that of anything, unless a parameter ties it to the image.
		chosen := slices.ContainsFunc(s.parametersChoosing(parse(text)), func(name string) bool {
			return slices.Contains(i.Parameters, name)
		})
		return slices.Contains(texts, text) || chosen && mentions(parse(text))
	})
}

func (e Expectation) lacks(running contents.Contents, counts func(Image, v1alpha1.Lack) bool) (lacks []v1alpha1.Lack) {
	runs := running.Runs()
	byHand := running.ChangedByHand()
	for _, i := range e {
		instead, lacking := e.compare(i, runs[i.Component])
		lack := v1alpha1.Lack{Component: i.Component, Image: i.Image, Runs: instead, Reason: i.reason()}
		if slices.Contains(byHand, i.Component) {
			lack.Reason = "an image was set by hand, which a retry undoes"
		}
		if lacking && counts(i, lack) {
			lacks = append(lacks, lack)
		}
	}
	return lacks
}

// compare says whether a component lacks i, and gives the untested versions of it that it runs.
func (e Expectation) compare(i Image, runs contents.Runs) (instead []string, lacking bool) {
	all := named(slices.Concat(runs.Lasting, runs.Jobs), i.Name)
	untested := slices.DeleteFunc(slices.Clone(all), func(r reference) bool { return e.wasTested(i, r) })
	for _, r := range untested {
		instead = append(instead, r.text)
	}
	instead = slices.Compact(slices.Sorted(slices.Values(instead)))
	if i.Optional {
		// The Jobs of earlier releases can linger on either side, so one version in common is enough.
		return instead, len(all) > 0 && len(untested) == len(all)
	}
	present := slices.ContainsFunc(named(runs.Lasting, i.Name), func(r reference) bool { return r.has(parse(i.Image)) })
	return instead, !present || slices.ContainsFunc(instead, func(text string) bool { return slices.Contains(runs.Lasting, text) })
}

// wasTested reports whether r is a version in which i's component has tested i, or an image that r could be a mirror of.
func (e Expectation) wasTested(i Image, r reference) bool {
	return slices.ContainsFunc(e, func(other Image) bool {
		alike := other.Name == i.Name || r.name != i.Name && path.Base(other.Name) == path.Base(i.Name)
		return other.Component == i.Component && alike && r.has(parse(other.Image))
	})
}
