// Command dist builds the files of a release. "make dist" runs it at the root of the checkout.
package main

import (
	"cmp"
	"crypto/sha256"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// files maps paths to their content.
type files map[string][]byte

type release struct {
	version, image string
	platforms      []string
	// helm is the program, and work a folder for intermediate files.
	helm, work string
}

func main() {
	log.SetFlags(0)
	var r release
	flag.StringVar(&r.version, "version", "", "the release's version (default: the chart's)")
	flag.StringVar(&r.image, "image", "", "the image that the chart and the bundle run, without a tag (default: the chart's)")
	flag.StringVar(&r.helm, "helm", "helm", "the helm program")
	platforms := flag.String("platforms", "", "OS/ARCH of each archive, separated by spaces")
	out := flag.String("out", "dist", "the folder to write to")
	flag.Parse()
	r.platforms = strings.Fields(*platforms)
	if err := r.build(*out); err != nil {
		log.Fatal(err)
	}
}

func (r release) build(out string) (err error) {
	usualVersion, usualImage, err := chartDefaults()
	if err != nil {
		return err
	}
	r.version = strings.TrimPrefix(cmp.Or(r.version, usualVersion), "v")
	r.image = cmp.Or(r.image, usualImage)
	// The version is also an image's tag and a label's value, and neither may hold a plus.
	if parsed, err := semver.StrictNewVersion(r.version); err != nil || parsed.Metadata() != "" {
		return fmt.Errorf("VERSION is %q; write it like 1.2.3 or 1.2.3-rc.1", r.version)
	}
	if strings.ContainsAny(filepath.Base(r.image), ":@") {
		return fmt.Errorf("IMAGE is %q; leave out the tag, which is VERSION", r.image)
	}
	if r.work, err = os.MkdirTemp("", "stackbridge-dist-"); err != nil {
		return err
	}
	defer os.RemoveAll(r.work)

	made := files{}
	chart, err := r.packageChart(usualImage)
	if err != nil {
		return err
	}
	if made[filepath.Base(chart)], err = os.ReadFile(chart); err != nil {
		return err
	}
	if made["stackbridge-olm-bundle-"+r.version+".tar.gz"], err = r.bundle(chart); err != nil {
		return err
	}
	for _, platform := range r.platforms {
		name := fmt.Sprintf("stackbridge-%s-%s.tar.gz", r.version, strings.ReplaceAll(platform, "/", "-"))
		if made[name], err = r.program(platform); err != nil {
			return err
		}
	}
	return made.write(out)
}

// write puts the files and their checksums in a folder, in place of an earlier release's.
func (f files) write(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	earlier, _ := filepath.Glob(filepath.Join(dir, "stackbridge-*.*gz")) // a malformed pattern matches nothing
	for _, path := range earlier {
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	var checksums []byte
	for _, name := range slices.Sorted(maps.Keys(f)) {
		if err := os.WriteFile(filepath.Join(dir, name), f[name], 0o644); err != nil {
			return err
		}
		log.Print("Wrote ", filepath.Join(dir, name))
		checksums = fmt.Appendf(checksums, "%x  %s\n", sha256.Sum256(f[name]), name)
	}
	return os.WriteFile(filepath.Join(dir, "checksums.txt"), checksums, 0o644)
}

// run returns a command's output, and lets its complaints through.
func run(cmd *exec.Cmd) ([]byte, error) {
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", cmd, err)
	}
	return output, nil
}
