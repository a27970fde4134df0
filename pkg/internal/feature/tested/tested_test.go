package tested

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fluxcd/pkg/apis/kustomize"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
)

var gitSource = model.Source{Git: &sourcev1.GitRepositorySpec{Reference: &sourcev1.GitRepositoryRef{Tag: "v1"}}}

// running gives the component app some images. Those with a leading + are a Job's, and a ? is a workload that cannot be seen.
func running(images string) contents.Contents {
	var runs contents.Runs
	for image := range strings.FieldsSeq(images) {
		if image, job := strings.CutPrefix(image, "+"); job {
			runs.Jobs = append(runs.Jobs, image)
		} else if image == "?" {
			runs.Unseen = []string{"DaemonSet/agent"}
		} else {
			runs.Lasting = append(runs.Lasting, image)
		}
	}
	return contents.Contents{Nodes: map[engine.ID]contents.Node{"Kustomization/app": {Component: "app", Runs: runs}}}
}

func side(components ...model.Component) Side {
	return Side{Model: &model.Resolved{Components: components}}
}

func lacked(from, to Side, tested, runs string, allowed ...string) string {
	var images []string
	expected, err := to.Expect(v1alpha1.Cargo{From: "dev", Images: from.Images(running(tested))}, allowed)
	if err != nil {
		return err.Error()
	}
	for _, lack := range expected.Lacks(running(runs)) {
		images = append(images, fmt.Sprint(lack.Image, lack.Runs))
	}
	return strings.Join(images, " ")
}

func TestWhatCountsAsTheTestedImage(t *testing.T) {
	app := side(model.Component{Name: "app"})
	for name, test := range map[string]struct{ tested, runs, want string }{
		"the same":                  {"r/api:2", "r/api:2", ""},
		"another tag":               {"r/api:2", "r/api:1", "r/api:2[r/api:1]"},
		"a mirror":                  {"r:5000/api:2 nginx", "m:443/hub/api:2 docker.io/library/nginx:latest", ""},
		"a mirror that is behind":   {"r/api:2", "m/api:1", "r/api:2[m/api:1]"},
		"another image, same tag":   {"r/api:2", "r/api-debug:2", "r/api:2[]"},
		"two that end alike":        {"a/server:2 b/server:1", "a/server:1 b/server:1", "a/server:2[a/server:1]"},
		"another digest":            {"api:2@sha256:a", "api:2@sha256:b", "api:2@sha256:a[api:2@sha256:b]"},
		"a tag for a digest":        {"api:2@sha256:a", "api:2", "api:2@sha256:a[api:2]"},
		"the digest alone":          {"api:2@sha256:a", "m/api@sha256:a", ""},
		"one workload stays behind": {"api:2", "api:1 api:2", "api:2[api:1]"},
		"two versions on each side": {"api:1 api:2", "api:1 api:2", ""},
		"only its Job has it":       {"api:2", "+api:2", "api:2[]"},
		"a sidecar of its own":      {"api:2", "api:2 proxy:9", ""},
		"a tested one is missing":   {"api:2 proxy:9", "api:2", "proxy:9[]"},
		"what was tested is unseen": {"api:2 ?", "api:2", "the images of DaemonSet/agent in component app of dev cannot be seen"},
		"a Job has gone":            {"api:2 +migrate:2", "api:2", ""},
		"a Job is behind":           {"+migrate:2", "+migrate:1", "migrate:2[migrate:1]"},
		"old Jobs linger":           {"api:3 +migrate:2 +migrate:3", "api:3 +api:1 +migrate:1 +migrate:3", ""},
	} {
		if got := lacked(app, app, test.tested, test.runs); got != test.want {
			t.Errorf("%s: lacks %q, want %q", name, got, test.want)
		}
	}
}

func TestAnImageThatWasSetByHandIsNotBlamedOnTheSettings(t *testing.T) {
	edited := running("api:mine")
	node := edited.Nodes["Kustomization/app"]
	node.Released = []string{"api:2"}
	edited.Nodes["Kustomization/app"] = node
	lacks := Expectation{{Component: "app", Image: "api:2", Name: "api"}}.Lacks(edited)
	if len(lacks) != 1 || !strings.Contains(lacks[0].Reason, "by hand") {
		t.Errorf("it lacks %v", lacks)
	}
}

func TestDifferencesThatAreMeant(t *testing.T) {
	app := side(model.Component{Name: "app"})
	renaming := func(newName string) Side {
		c := model.Component{Name: "app", Kustomize: &model.Kustomize{Source: gitSource}}
		c.Kustomize.Kustomization.Images = []kustomize.Image{{Name: "api", NewName: newName}}
		return side(c)
	}
	for name, test := range map[string]struct{ got, want string }{
		"a component that only one has": {lacked(app, side(), "api:2", ""), ""},
		"one that is borrowed":          {lacked(app, side(model.Component{Name: "app", Borrowed: &model.Borrowed{}}), "api:2", ""), ""},
		"an allowed component":          {lacked(app, app, "api:2", "api:1", "app"), ""},
		"one that is unseen, too":       {lacked(app, app, "?", "api:1", "app"), ""},
		"an allowed image":              {lacked(app, app, "r/api:2 r/db:2", "r/api:1 r/db:1", "r/db"), "r/api:2[r/api:1]"},
		"new names":                     {lacked(renaming("dev/a"), renaming("prod/b"), "dev/a:2", "prod/b:2"), ""},
		"new names, and an old tag":     {lacked(renaming("dev/a"), renaming("prod/b"), "dev/a:2", "prod/b:1"), "dev/a:2[prod/b:1]"},
	} {
		if test.got != test.want {
			t.Errorf("%s: lacks %q, want %q", name, test.got, test.want)
		}
	}
}
