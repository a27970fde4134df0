package delivery

import (
	"context"
	"strings"

	"github.com/Masterminds/semver/v3"
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

// LivePins gives a pin for each floating component whose live release reads something that its reference could lead to.
func LivePins(ctx context.Context, from client.Reader, env *model.Resolved) ([]v1alpha1.Pin, error) {
	var pins []v1alpha1.Pin
	for _, c := range env.Components {
		ref, floats := c.Floating()
		if _, known := c.Pin(pins); !floats || known || ref.IsConfig() {
			continue
		}
		next := v1alpha1.Object{Kind: kustomizev1.KustomizationKind, Name: render.Shorten(c.Name)}
		if c.Helm != nil {
			next.Kind = helmv2.HelmReleaseKind
		}
		var live reading
		for next.Kind != "" {
			obj, err := read(ctx, from, next.Kind, env.Namespace.Name, next.Name)
			if err != nil {
				return nil, err
			}
			next = live.note(obj)
		}
		if pin := live.pin(ref); pin.Resolved != "" {
			pins = append(pins, pin)
		}
	}
	return pins, nil
}

// reading is what a release reads.
type reading struct{ url, chart, commit, version, digest string }

// note takes in what obj says, and names the source that it reads, if any.
func (r *reading) note(obj client.Object) (next v1alpha1.Object) {
	switch o := obj.(type) {
	case *helmv2.HelmRelease:
		if ref := o.Spec.ChartRef; ref != nil {
			next = v1alpha1.Object{Kind: ref.Kind, Name: ref.Name}
		}
	case *kustomizev1.Kustomization:
		next = v1alpha1.Object{Kind: o.Spec.SourceRef.Kind, Name: o.Spec.SourceRef.Name}
	case *sourcev1.HelmChart:
		next = v1alpha1.Object{Kind: o.Spec.SourceRef.Kind, Name: o.Spec.SourceRef.Name}
		r.chart = o.Spec.Chart
		r.version = o.Spec.Version
	case *sourcev1.HelmRepository:
		r.url = o.Spec.URL
	case *sourcev1.GitRepository:
		if ref := o.Spec.Reference; ref != nil {
			*r = reading{url: o.Spec.URL, commit: ref.Commit, version: ref.Tag}
			if ref.Commit == "" && o.Status.Artifact != nil {
				_, r.commit, _ = strings.Cut(contentOf(o.Status.Artifact), ":")
			}
		}
	case *sourcev1.OCIRepository:
		if ref := o.Spec.Reference; ref != nil {
			*r = reading{url: o.Spec.URL, digest: ref.Digest, version: ref.Tag}
			if ref.Digest == "" && o.Status.Artifact != nil {
				r.digest = contentOf(o.Status.Artifact)
			}
		}
	}
	// Another's release may read a kind that is never rendered.
	if obj != nil && !isOurs(obj) {
		return v1alpha1.Object{}
	}
	return next
}

// contentOf gives the ALGORITHM:HASH of an artifact's revision.
func contentOf(artifact *meta.Artifact) string {
	return artifact.Revision[strings.LastIndex(artifact.Revision, "@")+1:]
}

// pin has nothing resolved unless ref could lead to what is read.
func (r reading) pin(ref v1alpha1.FloatingRef) v1alpha1.Pin {
	pin := v1alpha1.Pin{FloatingRef: ref}
	switch {
	case r.url != ref.URL || r.chart != ref.Chart:
	case ref.Range != "":
		if r.within(ref.Range) {
			pin.Resolved = r.version
			pin.Digest = r.commit + r.digest
		}
	case ref.Exact && r.version == ref.Tag, !ref.Exact && r.version == "":
		pin.Resolved = r.commit + r.digest
	}
	return pin
}

func (r reading) within(constraint string) bool {
	allowed, badRange := semver.NewConstraint(constraint)
	version, badVersion := semver.NewVersion(strings.ReplaceAll(r.version, "_", "+"))
	return badRange == nil && badVersion == nil && allowed.Check(version)
}
