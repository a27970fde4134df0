package main

import (
	"crypto/sha256"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// writeAll puts the release's files and their checksums in the folder, in place of an earlier release's.
func (r release) writeAll() error {
	made, err := r.chartAndBundle()
	if err != nil {
		return err
	}
	programs, err := r.compile(r.platforms)
	if err != nil {
		return err
	}
	license, err := os.ReadFile("LICENSE")
	if err != nil {
		return err
	}
	var forLinux []program
	for _, p := range programs {
		name := fmt.Sprintf("stackbridge-%s-%s-%s.tar.gz", r.version, p.system, p.architecture)
		if made[name], err = (files{programName: p.binary, "LICENSE": license}).archive(); err != nil {
			return err
		}
		if p.system == "linux" {
			forLinux = append(forLinux, p)
		}
	}
	if len(forLinux) > 0 {
		if err := r.addImage(made, forLinux); err != nil {
			return err
		}
	}
	made["checksums.txt"] = made.checksums()
	if err := removeRelease(r.out); err != nil {
		return err
	}
	return made.write(r.out)
}

func (r release) chartAndBundle() (files, error) {
	made := files{}
	chart, err := r.packageChart()
	if err != nil {
		return nil, err
	}
	if made[filepath.Base(chart)], err = os.ReadFile(chart); err != nil {
		return nil, err
	}
	bundle, err := r.bundle(chart)
	if err != nil {
		return nil, err
	}
	made["stackbridge-olm-bundle-"+r.version+".tar.gz"], err = bundle.archive()
	return made, err
}

func (r release) addImage(made files, programs []program) error {
	image, err := serverImage(programs)
	if err != nil {
		return err
	}
	made["stackbridge-image-"+r.version+".tar"], err = r.imageArchive(image)
	return err
}

func (r release) compileForLinux() ([]program, error) {
	other := func(platform string) bool { return !strings.HasPrefix(platform, "linux/") }
	return r.compile(slices.DeleteFunc(slices.Clone(r.platforms), other))
}

func (r release) writeImage() error {
	programs, err := r.compileForLinux()
	if err != nil {
		return err
	}
	made := files{}
	if err := r.addImage(made, programs); err != nil {
		return err
	}
	return made.write(r.out)
}

func (r release) pushImage() error {
	programs, err := r.compileForLinux()
	if err != nil {
		return err
	}
	image, err := serverImage(programs)
	if err != nil {
		return err
	}
	return push(r.tag, image)
}

// pushBundle pushes what the bundle's Dockerfile would build. Nothing in it runs, so one platform serves all.
func (r release) pushBundle() error {
	chart, err := r.packageChart()
	if err != nil {
		return err
	}
	content, err := r.bundle(chart)
	if err != nil {
		return err
	}
	delete(content, "Dockerfile")
	image, err := newImage("amd64", v1.Config{Labels: bundleAnnotations}, content)
	if err != nil {
		return err
	}
	return push(r.tag.Repo(r.tag.RepositoryStr()+"-bundle").Tag(r.version), image)
}

func (f files) checksums() (text []byte) {
	for _, name := range slices.Sorted(maps.Keys(f)) {
		text = fmt.Appendf(text, "%x  %s\n", sha256.Sum256(f[name]), name)
	}
	return text
}

func removeRelease(dir string) error {
	for _, pattern := range []string{"stackbridge-*.*gz", "stackbridge-image-*.tar"} {
		earlier, _ := filepath.Glob(filepath.Join(dir, pattern)) // a malformed pattern matches nothing
		for _, path := range earlier {
			if err := os.Remove(path); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f files) write(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(f)) {
		if err := os.WriteFile(filepath.Join(dir, name), f[name], 0o644); err != nil {
			return err
		}
		log.Print("Wrote ", filepath.Join(dir, name))
	}
	return nil
}
