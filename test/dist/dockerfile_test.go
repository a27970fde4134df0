package dist_test

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/stackbridge/stackbridge/test/harness"
)

// followDockerfile stands in for a container engine. It runs the build stage's commands with this machine's shell and Go,
// and returns the image's settings and the listing of its files. An instruction that it does not know fails the test.
func followDockerfile(t *testing.T) (config v1.Config, files []string) {
	text := strings.ReplaceAll(string(read(t, checkout, "Dockerfile")), "\\\n", " ")
	build, final, ok := strings.Cut(text, "\nFROM scratch\n")
	if !ok {
		t.Fatal("the Dockerfile has a base image, which make image lacks")
	}
	src := buildContext(t)
	for _, command := range regexp.MustCompile(`(?m)^RUN (?:--mount=\S+)?(.*)`).FindAllStringSubmatch(build, -1) {
		// That one only fills a cache, and would fetch more than the build needs.
		if command[1] != "go mod download" {
			cmd := exec.Command("sh", "-c", "umask 022; "+command[1])
			cmd.Dir = src
			cmd.Env = append(os.Environ(), "TARGETOS=linux", "TARGETARCH="+runtime.GOARCH, "VERSION="+version, "GOFLAGS=-mod=readonly")
			says(t, cmd, "")
		}
	}

	config = v1.Config{Labels: map[string]string{}, ExposedPorts: map[string]struct{}{}}
	for _, line := range regexp.MustCompile(`(?m)^[^#\n].*`).FindAllString(final, -1) {
		switch instruction, rest, _ := strings.Cut(line, " "); instruction {
		case "COPY":
			var dir string
			if _, err := fmt.Sscanf(rest, "--from=build /src/%s /", &dir); err != nil {
				t.Fatalf("%s: %v", line, err)
			}
			files = append(files, listFolder(t, src+"/"+dir)...)
		case "LABEL":
			for label := range strings.FieldsSeq(rest) {
				key, value, _ := strings.Cut(label, "=")
				config.Labels[key] = value
			}
		case "ENV":
			config.Env = append(config.Env, strings.Fields(rest)...)
		case "EXPOSE":
			config.ExposedPorts[rest+"/tcp"] = struct{}{}
		case "USER":
			config.User = rest
		case "WORKDIR":
			config.WorkingDir = rest
		case "ENTRYPOINT":
			harness.Check(t, json.Unmarshal([]byte(rest), &config.Entrypoint))
		case "CMD":
			harness.Check(t, json.Unmarshal([]byte(rest), &config.Cmd))
		default:
			t.Fatalf("this test cannot follow %q", line)
		}
	}
	return config, files
}

// buildContext copies what .dockerignore lets in.
func buildContext(t *testing.T) string {
	var names []string
	for line := range strings.Lines(string(read(t, checkout, ".dockerignore"))) {
		if name, ok := strings.CutPrefix(strings.TrimSpace(line), "!"); ok {
			names = append(names, name)
		}
	}
	return copyOfCheckout(t, names...)
}

func listFolder(t *testing.T, dir string) []string {
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	harness.Check(t, errors.Join(archive.AddFS(os.DirFS(dir)), archive.Close()))
	return list(t, &packed)
}

// list gives the name, mode and checksum of each entry of a tar file.
func list(t *testing.T, packed io.Reader) (entries []string) {
	for archive := tar.NewReader(packed); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return entries
		}
		harness.Check(t, err)
		sum := sha256.New()
		_, err = io.Copy(sum, archive)
		harness.Check(t, err)
		entries = append(entries, fmt.Sprintf("%s %s %x", strings.TrimSuffix(header.Name, "/"), header.FileInfo().Mode(), sum.Sum(nil)))
	}
}
