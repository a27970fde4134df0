package cli

import (
	"context"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/live"
	"github.com/stackbridge/stackbridge/pkg/internal/movein/importer"
)

func (c *console) importInputs(ctx context.Context, f *importFlags) ([]importer.Input, error) {
	if f.offline() {
		return c.importFiles(f)
	}
	client, err := live.Connect(f.kubeconfig, f.context)
	if err != nil {
		return nil, badInput("%w", err)
	}
	input, unread, err := live.Read(ctx, client, f.Selection)
	c.warnAll(unread)
	return []importer.Input{input}, err
}

// importFiles gives an input for each --stage, or else one for all.
func (c *console) importFiles(f *importFlags) ([]importer.Input, error) {
	common, err := c.readObjects(f.namespace, f.paths)
	if err != nil || len(f.stages) == 0 {
		return []importer.Input{{Objects: common}}, err
	}
	var inputs []importer.Input
	for _, stage := range f.stages {
		name, path, _ := strings.Cut(stage, "=")
		if path == "" || model.CheckName(name) != nil {
			return nil, badInput("--stage takes NAME=PATH, with a name of up to 63 lowercase letters, digits and inner dashes")
		}
		objects, err := c.readObjects(f.namespace, []string{path})
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(inputs, func(input importer.Input) bool { return input.Stage == name })
		if i < 0 {
			i = len(inputs)
			inputs = append(inputs, importer.Input{Stage: name, Objects: slices.Clone(common)})
		}
		inputs[i].Objects = append(inputs[i].Objects, objects...)
	}
	return inputs, nil
}

func (c *console) readObjects(namespace string, paths []string) ([]*importer.Object, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	for _, path := range paths {
		if overlay := findOverlay(path); overlay != "" {
			return nil, badInput("%s is an overlay, whose files are not yet what Flux gets; "+
				"import what the Kustomization in FILE builds of it, as in: "+
				"flux build kustomization NAME --path %[1]s --kustomization-file FILE --dry-run | stackbridge import -f - -f FILE. "+
				"If none changes it, kustomize build %[1]s will do", overlay)
		}
	}
	files, err := c.readFiles(paths)
	if err != nil {
		return nil, err
	}
	objects, problems := importer.Read(namespace, files...)
	if len(problems) > 0 {
		return nil, refused(problems)
	}
	return objects, nil
}

// findOverlay names a folder at or below root that has a kustomization. Reading would skip it in silence.
func findOverlay(root string) (overlay string) {
	// Whatever cannot be walked cannot be read either, which is reported then.
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		switch marker := foreignMarker(path); {
		case marker == "Chart.yaml", path != root && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case marker != "":
			overlay = path
			return fs.SkipAll
		}
		return nil
	})
	return overlay
}
