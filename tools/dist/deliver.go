package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// pushable is an image, or an index of images.
type pushable interface {
	remote.Taggable
	Digest() (v1.Hash, error)
}

// push uses the login that Docker or Podman would.
func push(tag name.Tag, image pushable) error {
	digest, err := image.Digest()
	if err != nil {
		return err
	}
	if err := remote.Push(tag, image, remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
		return fmt.Errorf("pushing %s: %w\nCheck IMAGE. To sign in, run: helm registry login %s --registry-config ~/.docker/config.json",
			tag, err, tag.RegistryStr())
	}
	log.Printf("Pushed %s@%s", tag, digest)
	return nil
}

// imageArchive returns an OCI image layout as a tar file.
func (r release) imageArchive(image v1.ImageIndex) ([]byte, error) {
	// The first name is for skopeo and oras, and the second for containerd and Docker.
	names := map[string]string{"org.opencontainers.image.ref.name": r.version, "io.containerd.image.name": r.tag.String()}
	index := mutate.AppendManifests(empty.Index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Annotations: names}})
	dir := filepath.Join(r.work, "layout")
	if _, err := layout.Write(dir, index); err != nil {
		return nil, err
	}
	content := files{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			content[path], err = os.ReadFile(filepath.Join(dir, path))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	var packed bytes.Buffer
	err = content.withFolders().pack(&packed)
	return packed.Bytes(), err
}
