package renderer

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/mitchellh/copystructure"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"k8s.io/apimachinery/pkg/runtime"
)

// loadedChart is a chart as its archive has it. Jobs get copies.
type loadedChart struct {
	chart   *chart.Chart
	schemas schemas
}

func loadChart(data []byte) (*loadedChart, error) {
	archive.MaxDecompressedChartSize = maxUnpacked
	loaded, err := loader.LoadArchive(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("load the chart: %w", err)
	}
	bracketTests(loaded)
	return &loadedChart{chart: loaded, schemas: schemas{}}, nil
}

func (l *loadedChart) size() int { return chartSize(l.chart) }

func chartSize(c *chart.Chart) int {
	// A compiled schema takes many times its text.
	size := 20 * len(c.Schema)
	for _, file := range c.Raw {
		size += len(file.Data) + overhead
	}
	for _, sub := range c.Dependencies() {
		size += chartSize(sub)
	}
	return size
}

// copyChart copies all that Helm or a template can change. That leaves out the files.
func copyChart(c *chart.Chart) *chart.Chart {
	copied := &chart.Chart{
		Metadata:  copystructure.Must(copystructure.Copy(c.Metadata)).(*chart.Metadata),
		Values:    runtime.DeepCopyJSON(c.Values),
		Templates: c.Templates, Files: c.Files, Schema: c.Schema, Lock: c.Lock,
	}
	// Helm loads subcharts in no fixed order.
	byName := func(a, b *chart.Chart) int { return strings.Compare(a.Name(), b.Name()) }
	for _, sub := range slices.SortedStableFunc(slices.Values(c.Dependencies()), byName) {
		copied.AddDependency(copyChart(sub))
	}
	return copied
}

// versionWithDigest is the version that helm-controller gives the chart of an OCIRepository, so that a moved tag is an upgrade.
func versionWithDigest(version, revision string) (string, error) {
	const digits = 12
	parsed, err := semver.NewVersion(version)
	if err != nil {
		return "", fmt.Errorf("invalid chart version %s", version)
	}
	tag, _, _ := strings.Cut(revision, "@")
	if tagged, err := semver.NewVersion(strings.ReplaceAll(tag, "_", "+")); err == nil && !tagged.Equal(parsed) {
		return "", fmt.Errorf("artifact revision %s does not match chart version %s", tag, version)
	}
	_, digest, _ := strings.Cut(revision, ":")
	if len(digest) < digits {
		return "", fmt.Errorf("invalid artifact revision %s", revision)
	}
	marked, err := parsed.SetMetadata(digest[:digits])
	return marked.String(), err
}
