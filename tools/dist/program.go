package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const programName = "stackbridge"

// A program is the binary for one platform.
type program struct {
	system, architecture string
	binary               []byte
}

func (r release) compile(platforms []string) ([]program, error) {
	var programs []program
	for _, platform := range platforms {
		system, architecture, ok := strings.Cut(platform, "/")
		if !ok {
			return nil, fmt.Errorf("PLATFORMS holds %q; write each like linux/amd64", platform)
		}
		log.Print("Building for ", platform)
		path := filepath.Join(r.work, programName)
		build := exec.Command("go", "build", "-trimpath", "-o", path,
			"-ldflags=-s -w -X github.com/stackbridge/stackbridge/pkg/cli.release=v"+r.version, "./cmd/stackbridge")
		// Neither the state of the checkout nor the user's own settings may change the binary.
		build.Env = append(os.Environ(), "GOFLAGS=-buildvcs=false", "GOAMD64=v1", "GOARM64=v8.0",
			"CGO_ENABLED=0", "GOOS="+system, "GOARCH="+architecture)
		if _, err := run(build); err != nil {
			return nil, err
		}
		binary, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		programs = append(programs, program{system: system, architecture: architecture, binary: binary})
	}
	return programs, nil
}
