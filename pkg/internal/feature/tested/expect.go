// Package tested compares the images that an environment runs with those that were tested in another. It is pure.
package tested

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
)

// Side is one of the two environments of a promotion.
type Side struct {
	Model *model.Resolved
	// Own has the values of its string parameters that are not promoted.
	Own map[string]string
}

// Images lists what the side runs, as the tested images of a promotion.
func (s Side) Images(running contents.Contents) (images []v1alpha1.TestedImage) {
	runs := running.Runs()
	for _, c := range s.Model.Components {
		for _, workload := range runs[c.Name].Unseen {
			images = append(images, v1alpha1.TestedImage{Component: c.Name, Unseen: workload})
		}
		for _, text := range slices.Concat(runs[c.Name].Lasting, runs[c.Name].Jobs) {
			image := v1alpha1.TestedImage{Component: c.Name, Image: text, Job: !slices.Contains(runs[c.Name].Lasting, text)}
			for name, newName := range c.Renames() {
				if newName == parse(text).name {
					image.Renames = max(image.Renames, name)
				}
			}
			image.Parameters = s.parametersChoosing(parse(text))
			if !slices.ContainsFunc(images, func(i v1alpha1.TestedImage) bool { return i.Component == c.Name && i.Image == text }) {
				images = append(images, image)
			}
		}
	}
	return images
}

// parametersChoosing names the side's own parameters whose value is the image, or its version.
func (s Side) parametersChoosing(r reference) (names []string) {
	for _, name := range slices.Sorted(maps.Keys(s.Own)) {
		if value := s.Own[name]; value != "" && slices.Contains([]string{r.text, r.tag, r.digest, strings.TrimPrefix(r.tag, "v")}, value) {
			names = append(names, name)
		}
	}
	return names
}

// Expectation is what an environment is to run after a promotion. Its JSON form is stored.
type Expectation []Image

// JSON is e as it is stored. That is nil for an empty one.
func (e Expectation) JSON() json.RawMessage {
	if len(e) == 0 {
		return nil
	}
	text, _ := json.Marshal(e) // It has only text.
	return text
}

// Image is one that was tested.
type Image struct {
	Component string `json:"component"`
	Image     string `json:"image"`
	// Name is the one that it is to have, which a Kustomization can change.
	Name string `json:"name"`
	// Optional is set if it is no fault that the component has no image of that name.
	Optional bool `json:"optional,omitempty"`
	// Parameters are not promoted, and have chosen it.
	Parameters []string `json:"parameters,omitempty"`
}

// Expect gives what the side is to run after a promotion. It leaves out the components that it does not run
// itself, and the components and images that allowed names.
// It fails if the tested images of any other are not known.
func (s Side) Expect(promoted v1alpha1.Cargo, allowed []string) (e Expectation, err error) {
	versions := s.Model.Versions()
	for _, c := range s.Model.Components {
		otherChart := path.Base(versions[c.Name].Chart) != path.Base(promoted.Components[c.Name].Chart)
		for _, t := range promoted.Images {
			r := parse(t.Image)
			if t.Component != c.Name || c.Borrowed != nil || slices.Contains(allowed, c.Name) || slices.Contains(allowed, r.name) {
				continue
			}
			if t.Unseen != "" {
				return nil, fmt.Errorf("the images of %s in component %s of %s cannot be seen", t.Unseen, c.Name, promoted.From)
			}
			original := cmp.Or(t.Renames, r.name)
			e = append(e, Image{
				Component: c.Name, Image: t.Image, Name: cmp.Or(c.Renames()[original], original), Optional: t.Job || otherChart,
				Parameters: slices.DeleteFunc(slices.Clone(t.Parameters), func(name string) bool {
					return slices.Contains(s.parametersChoosing(r), name)
				}),
			})
		}
	}
	return e, nil
}

func (i Image) reason() string {
	if len(i.Parameters) == 0 {
		return "the environment's own settings choose that"
	}
	return fmt.Sprintf("parameter %s is not marked x-promote", strings.Join(i.Parameters, " or "))
}
