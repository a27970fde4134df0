package model

import (
	"cmp"
	"path"
	"strings"

	"github.com/Masterminds/semver/v3"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

func helmShape() *shape {
	s := shapeOf[v1alpha1.Helm]().checks(checks{"chart": checkPath, "releaseName": checkReleaseName})
	s.at("ref").checks(refChecks)
	s.set("values", &shape{kind: kindMap, item: anything, verbatim: true})
	s.set("valuesFiles", stringList(checkPath))
	s.set("release", helmReleaseShape())
	return s
}

func (x *resolver) helm(c *Component, n *node) {
	h := &Helm{}
	c.Helm = h
	x.decode(n.get("release"), &h.Release)
	if values := n.get("values"); len(values.fields()) > 0 {
		h.Release.Values = &apiextensionsv1.JSON{Raw: values.json()}
	}
	h.Release.ReleaseName = n.get("releaseName").text()
	// Every release is stored in the environment's namespace, wherever it deploys to.
	release := cmp.Or(h.Release.ReleaseName, c.Name)
	if other, taken := x.releases[release]; taken {
		x.refuse(n.field("releaseName"), fault.New("the components %s and %s would share the Helm release %s", other, c.Name, release).
			Fix("give one another releaseName"))
	} else {
		x.releases[release] = c.Name
	}

	var ref *node
	switch h.Source, ref = x.source(c.Name, n); {
	case h.Source.OCI != nil:
		x.ociChart(h.Source.OCI, n, ref)
		return
	case h.Source.Git != nil:
		h.Source.Git.Reference = x.gitRef(ref)
		x.require(n, "chart", `give the chart's folder in the repository, or "." for its root`)
		x.forbid(n, "version", "a chart in Git has the version that its ref leads to")
	case h.Source.HelmRepository != nil:
		x.require(n, "chart", "give the chart's name in the repository")
		x.forbid(n, "ref", "a chart in a helmRepository is chosen by its version")
		if x.require(n, "version", `give a version such as 1.4.0, or a range such as "*"`) {
			x.check(n.get("version"), checkRange)
		}
	}
	h.Chart = n.get("chart").text()
	h.Version = n.get("version").text()
	x.decode(n.get("valuesFiles"), &h.ValuesFiles)
}

func (x *resolver) ociChart(spec *sourcev1.OCIRepositorySpec, n, ref *node) {
	if chart := n.get("chart"); chart.text() != "" {
		if !ociPath.MatchString(chart.text()) {
			x.refuse(chart, fault.New("%q is not a name in an OCI registry", clip(chart.text())).
				Fix("write it in lowercase, without a tag"))
		}
		spec.URL += strings.TrimRight(path.Join("/", chart.text()), "/")
	}
	if files := n.get("valuesFiles"); len(files.items()) > 0 {
		x.refuse(files, fault.New("does not work with an oci source").Fix("use a helmRepository source with the same oci:// url"))
	}
	version := n.get("version")
	switch {
	case version == nil && ref.value != nil:
		spec.Reference = x.ociRef(ref)
	case !x.require(n, "version", "give a version such as 1.4.0, a range such as 1.x, or a ref"):
	case n.get("ref") != nil && !version.broken():
		x.forbid(n, "ref", "the chart has a version already")
	case !IsVersion(version.text()) && isRange(version.text()):
		spec.Reference = &sourcev1.OCIRepositoryRef{SemVer: version.text()}
	case checkTag(ociTag(version.text())) == nil:
		spec.Reference = &sourcev1.OCIRepositoryRef{Tag: ociTag(version.text())}
	default:
		x.add(version, "%q is not a version, a range or a tag", clip(version.text()))
	}
}

// IsVersion reports whether s is one version, and not a range, as 1.4 is to Helm.
func IsVersion(s string) bool {
	_, err := semver.StrictNewVersion(strings.TrimPrefix(s, "v"))
	return err == nil
}

func (r *report) require(n *node, field, hint string) bool {
	given := n.get(field).text() != ""
	if !given {
		r.refuse(n.field(field), fault.New("is required").Fix("%s", hint))
	}
	return given
}

func (r *report) forbid(n *node, field, reason string) {
	if given := n.get(field); given != nil {
		r.refuse(given, fault.New("%s", reason).Fix("remove this, or unset an inherited one with null"))
	}
}
