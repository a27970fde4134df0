package main

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// serverConfig and the files in serverImage are those of the Dockerfile.
var serverConfig = v1.Config{
	User:         "10000:10000",
	WorkingDir:   "/",
	Env:          []string{"PATH=/usr/local/bin", "STACKBRIDGE_LISTEN=:8080"},
	ExposedPorts: map[string]struct{}{"8080/tcp": {}},
	Entrypoint:   []string{"/usr/local/bin/stackbridge"},
	Cmd:          []string{"serve"},
	Labels: map[string]string{
		"org.opencontainers.image.title":    "stackbridge",
		"org.opencontainers.image.source":   "https://github.com/stackbridge/stackbridge",
		"org.opencontainers.image.licenses": "Apache-2.0",
	},
}

// serverImage has an image for each of the programs, which are for Linux.
func serverImage(programs []program) (v1.ImageIndex, error) {
	if len(programs) == 0 {
		return nil, errors.New("PLATFORMS has none for an image; add linux/amd64 or linux/arm64")
	}
	license, err := os.ReadFile("LICENSE")
	if err != nil {
		return nil, err
	}
	roots, err := run(exec.Command("go", "run", "./tools/roots"))
	if err != nil {
		return nil, err
	}
	var index v1.ImageIndex = empty.Index
	for _, p := range programs {
		image, err := newImage(p.architecture, serverConfig, files{
			"etc/ssl/certs/ca-certificates.crt": roots,
			"licenses/LICENSE":                  license,
			"tmp/":                              nil,
			"usr/local/bin/" + programName:      p.binary,
		})
		if err != nil {
			return nil, err
		}
		platform := &v1.Platform{OS: p.system, Architecture: p.architecture}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: platform}})
	}
	return index, nil
}

// newImage has one layer, no base and no time of creation.
func newImage(architecture string, config v1.Config, content files) (v1.Image, error) {
	packed, err := content.withFolders().archive()
	if err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(packed)), nil }
	layer, err := tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer))
	if err != nil {
		return nil, err
	}
	image := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	image, err = mutate.ConfigFile(image, &v1.ConfigFile{
		OS: "linux", Architecture: architecture, Config: config, RootFS: v1.RootFS{Type: "layers"},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(image, layer)
}
