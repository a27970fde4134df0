package sandbox

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// An entry is a folder, a link or a file of a layer. A file has a local source, or else a text.
type entry struct {
	tar.Header
	source, text string
}

// A layer holds entries by their paths in the image.
type layer map[string]entry

func (i Image) archive(ctx context.Context) ([]byte, error) {
	l := layer{"/tmp": {Header: tar.Header{Typeflag: tar.TypeDir, Mode: 0o1777}}}
	for to, from := range i.Files {
		if err := l.addTree(to, from); err != nil {
			return nil, err
		}
	}
	for to, from := range i.Programs {
		if err := l.addProgram(ctx, to, from); err != nil {
			return nil, err
		}
	}
	for to, text := range i.Texts {
		header := tar.Header{Size: int64(len(text)), Mode: 0o644}
		if strings.HasPrefix(text, "#!") {
			header.Mode = 0o755
		}
		l.add(to, entry{Header: header, text: text})
	}
	for to, target := range i.Links {
		l.add(to, entry{Header: tar.Header{Typeflag: tar.TypeSymlink, Linkname: target}})
	}
	return l.archive()
}

// add also adds the folders above the entry.
func (l layer) add(to string, e entry) {
	to = path.Join("/", to)
	l[to] = e
	if parent := path.Dir(to); l[parent].Typeflag == 0 {
		l.add(parent, entry{Header: tar.Header{Typeflag: tar.TypeDir, Mode: 0o755}})
	}
}

// addTree follows a link at the top, and keeps those below.
func (l layer) addTree(to, from string) error {
	from, err := filepath.EvalSymlinks(from)
	if err != nil {
		return err
	}
	return filepath.Walk(from, func(file string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		e := entry{Header: tar.Header{Mode: 0o644}}
		if info.Mode()&0o100 != 0 {
			e.Mode = 0o755
		}
		switch {
		case info.IsDir():
			e.Typeflag = tar.TypeDir
		case info.Mode()&fs.ModeSymlink != 0:
			e.Typeflag = tar.TypeSymlink
			e.Linkname, err = os.Readlink(file)
		default:
			e.Size = info.Size()
			e.source = file
		}
		below, relErr := filepath.Rel(from, file)
		l.add(path.Join(to, below), e)
		return errors.Join(err, relErr)
	})
}

var libraryPath = regexp.MustCompile(`(/\S+) \(0x`)

func (l layer) addProgram(ctx context.Context, to, from string) error {
	listing, err := exec.CommandContext(ctx, "ldd", from).Output()
	// ldd exits with 1 for a static program, which needs none.
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		return err
	}
	for _, match := range libraryPath.FindAllStringSubmatch(string(listing), -1) {
		library := path.Clean(match[1])
		if _, present := l[library]; present {
			continue
		}
		if err := l.addTree(library, library); err != nil {
			return err
		}
	}
	return l.addTree(to, from)
}

func (l layer) archive() ([]byte, error) {
	var size int64
	for _, e := range l {
		size += e.Size + 2048 // with room for its header
	}
	buffer := bytes.NewBuffer(make([]byte, 0, size))
	writer := tar.NewWriter(buffer)
	for _, name := range slices.Sorted(maps.Keys(l)) {
		e := l[name]
		e.Name = "." + name
		if err := e.writeTo(writer); err != nil {
			return nil, err
		}
	}
	err := writer.Close()
	return buffer.Bytes(), err
}

func (e entry) writeTo(writer *tar.Writer) error {
	if err := writer.WriteHeader(&e.Header); err != nil {
		return err
	}
	if e.source == "" {
		_, err := writer.Write([]byte(e.text))
		return err
	}
	file, err := os.Open(e.source)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	_, err = file.WriteTo(writer)
	return err
}
