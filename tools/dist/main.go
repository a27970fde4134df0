// Command dist builds the files and images of a release. The Makefile runs it at the root of the checkout.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/google/go-containerregistry/pkg/name"
)

type release struct {
	version, image string
	// tag is the image at the version, and usualImage the one in the chart's values.
	tag        name.Tag
	usualImage string
	platforms  []string
	// helm is the program, out the folder for the results, and work one for intermediate files.
	helm, out, work string
}

var tasks = map[string]func(release) error{
	"dist":        release.writeAll,
	"image":       release.writeImage,
	"push-image":  release.pushImage,
	"push-bundle": release.pushBundle,
}

func main() {
	log.SetFlags(0)
	var r release
	flag.StringVar(&r.version, "version", "", "the release's version (default: the chart's)")
	flag.StringVar(&r.image, "image", "", "the image's name, without a tag (default: the chart's)")
	flag.StringVar(&r.helm, "helm", "helm", "the helm program")
	flag.StringVar(&r.out, "out", "dist", "the folder to write to")
	platforms := flag.String("platforms", "", "OS/ARCH of each binary, separated by spaces; the image has those for Linux")
	flag.Parse()
	r.platforms = strings.Fields(*platforms)
	task, ok := tasks[flag.Arg(0)]
	if !ok {
		log.Fatal("after the flags, give one of dist, image, push-image and push-bundle")
	}
	if err := r.do(task); err != nil {
		log.Fatal(err)
	}
}

// do fills in the defaults, checks the release's names, and runs the task.
func (r release) do(task func(release) error) error {
	usualVersion, usualImage, err := chartDefaults()
	if err != nil {
		return err
	}
	r.usualImage = usualImage
	r.version = strings.TrimPrefix(cmp.Or(r.version, usualVersion), "v")
	r.image = cmp.Or(r.image, usualImage)
	// The version is also an image's tag and a label's value, and neither may hold a plus.
	if parsed, err := semver.StrictNewVersion(r.version); err != nil || parsed.Metadata() != "" {
		return fmt.Errorf("VERSION is %q; write it like 1.2.3 or 1.2.3-rc.1", r.version)
	}
	if strings.ContainsAny(filepath.Base(r.image), ":@") {
		return fmt.Errorf("IMAGE is %q; leave out the tag, which is VERSION", r.image)
	}
	if r.tag, err = name.NewTag(r.image + ":" + r.version); err != nil {
		return fmt.Errorf("IMAGE is %q; write it like registry.example.com/stackbridge: %w", r.image, err)
	}
	if r.work, err = os.MkdirTemp("", "stackbridge-dist-"); err != nil {
		return err
	}
	defer os.RemoveAll(r.work)
	return task(r)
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
