package rendering

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"

	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/renderer"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/diff"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/rendered"
)

// task is one side of a component to render.
type task struct {
	site
	subject *Subject
	after   bool
	release diff.Sourced
	// artifact is what it reads, unless unfetched says why not.
	artifact  renderer.Artifact
	unfetched error
	revision  int
	// nodes are all of that side, and made is what its other components have rendered.
	nodes []engine.Node
	made  made
}

// side renders t: again if it varies, and with decoys if it has met a secret. gaps says what the rendering could not know.
func (r run) side(ctx context.Context, t task) (side rendered.Side, gaps []string, err error) {
	side = rendered.Side{Release: t.release.Spec, Environment: refOf(t.env), Namespace: t.env.Namespace, NotSecret: t.subject.NotSecret}
	if !t.release.Exists() || t.unfetched != nil {
		return side, nil, t.unfetched
	}
	job := renderer.Job{Release: t.release.Spec, Artifact: t.artifact, Cluster: t.capabilities, Revision: t.revision}
	objects := &reader{task: t, restricted: r.restricted, answers: map[renderer.Query]answer{}}
	read := objects.actual
	if r.restricted {
		read = objects.decoyed
	}
	first := func() (rendered.Output, error) { return r.renderer.Render(ctx, job, read) }
	if side.Output, err = r.pilots.render(pilotCase{t.release.Component, job.Artifact.Digest, t.after}, t.env.Name, first); err != nil {
		return side, nil, err
	}
	if side.Output.Varies {
		again := job
		again.Again = true
		if side.Again, err = r.render(ctx, again, read); err != nil {
			return side, nil, err
		}
	}
	side.Secrets = objects.secrets()
	gaps = objects.gaps
	if t.account == nil {
		gaps = append(gaps, "the environment has no namespace yet, so lookup finds nothing, and the API server has not tried the objects")
	}
	if r.restricted {
		for i, secret := range side.Secrets {
			side.Secrets[i] = rendered.Decoy(secret)
		}
		if objects.metSecret() {
			gaps = append(gaps, "it was rendered with made-up values in place of those of Secrets; a deployer's diff has the real ones")
		}
		return side, gaps, nil
	}
	if t.subject.Masker != nil {
		job.Release = t.subject.Masker.JSON(job.Release)
	}
	if objects.metSecret() || !bytes.Equal(job.Release, t.release.Spec) {
		side.Decoyed, err = r.render(ctx, job, objects.decoyed)
		side.Public = rendered.PublicWords(side, publicInputs(job, objects))
	}
	return side, gaps, err
}

// mostRead is above what a source may unpack to. An archive can go on behind its last file.
const mostRead = 128 << 20

// publicInputs gives all that a rendering with decoys is given, as text.
func publicInputs(job renderer.Job, objects *reader) io.Reader {
	var text bytes.Buffer
	fmt.Fprintln(&text, plain.Decode(job.Release), job.Revision, job.Cluster)
	for _, a := range objects.answers {
		fmt.Fprintln(&text, plain.Decode(a.decoyed))
	}
	files, err := gzip.NewReader(bytes.NewReader(job.Artifact.Data))
	if err != nil {
		return &text // The rendering has failed for that.
	}
	return io.MultiReader(&text, io.LimitReader(files, mostRead))
}

func (r run) render(ctx context.Context, job renderer.Job, read renderer.Reader) (*rendered.Output, error) {
	output, err := r.renderer.Render(ctx, job, read)
	return &output, err
}
