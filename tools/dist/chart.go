package main

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"

	"sigs.k8s.io/yaml"
)

const chartDir = "charts/stackbridge"

func chartDefaults() (version, image string, err error) {
	var (
		chart  struct{ Version string }
		values struct{ Image struct{ Repository string } }
	)
	err = errors.Join(readYAML(chartDir+"/Chart.yaml", &chart), readYAML(chartDir+"/values.yaml", &values))
	return chart.Version, values.Image.Repository, err
}

func readYAML(path string, into any) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return yaml.Unmarshal(text, into)
}

// packageChart returns the path of a chart that has the release's version, and its image in place of the usual one.
func (r release) packageChart() (string, error) {
	dir := filepath.Join(r.work, "chart")
	if err := os.CopyFS(dir, os.DirFS(chartDir)); err != nil {
		return "", err
	}
	path := filepath.Join(dir, "values.yaml")
	values, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	// Replacing text keeps the comments, which "helm show values" prints.
	if err := os.WriteFile(path, bytes.ReplaceAll(values, []byte(r.usualImage), []byte(r.image)), 0o644); err != nil {
		return "", err
	}
	_, err = run(exec.Command(r.helm, "package", dir, "--version", r.version, "--app-version", r.version, "--destination", r.work))
	return filepath.Join(r.work, "stackbridge-"+r.version+".tgz"), err
}
