package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
)

// files maps paths to their content. A path that ends in a slash is a folder.
type files map[string][]byte

// archive packs and compresses the files.
func (f files) archive() ([]byte, error) {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	err := errors.Join(f.pack(zipped), zipped.Close())
	return packed.Bytes(), err
}

// pack writes a tar file with no owner or time, so that equal files give equal bytes.
func (f files) pack(to io.Writer) error {
	archive := tar.NewWriter(to)
	for _, name := range slices.Sorted(maps.Keys(f)) {
		if err := archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(f[name])), Mode: mode(name)}); err != nil {
			return err
		}
		if _, err := archive.Write(f[name]); err != nil {
			return err
		}
	}
	return archive.Close()
}

func mode(name string) int64 {
	switch {
	case name == "tmp/":
		return 0o1777
	case strings.HasSuffix(name, "/"), path.Base(name) == programName:
		return 0o755
	}
	return 0o644
}

// withFolders adds the folders that hold the files, whose modes would otherwise be left to whoever unpacks them.
func (f files) withFolders() files {
	all := maps.Clone(f)
	for name := range f {
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			all[dir+"/"] = nil
		}
	}
	return all
}
