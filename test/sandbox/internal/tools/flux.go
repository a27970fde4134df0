package tools

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/stackbridge/stackbridge/test/sandbox/internal/proc"
)

// fluxControllers are the tools of the module test/sandbox/flux.
var fluxControllers = []string{"source-controller", "kustomize-controller"}

// FluxCRDs returns the folder with the CRDs of source-controller and kustomize-controller.
func (in Installer) FluxCRDs(ctx context.Context) (string, error) {
	dir, err := in.fluxControllers(ctx)
	return filepath.Join(dir, "crds"), err
}

func (in Installer) fluxControllers(ctx context.Context) (string, error) {
	module, hash, err := fluxModule("go.mod")
	if err != nil {
		return "", err
	}
	const what = "source-controller and kustomize-controller from source, which takes several minutes"
	return in.ensure(ctx, "flux-controllers-"+hash, what, func(dir string) error {
		if err := GoInstall(ctx, module, "tool", dir); err != nil {
			return err
		}
		for _, name := range fluxControllers {
			source, err := proc.Output(exec.CommandContext(ctx,
				"go", "-C", module, "list", "-m", "-f", "{{.Dir}}", "github.com/fluxcd/"+name))
			if err != nil {
				return err
			}
			crds := os.DirFS(filepath.Join(source, "config", "crd", "bases"))
			if err := os.CopyFS(filepath.Join(dir, "crds"), crds); err != nil {
				return err
			}
		}
		return nil
	})
}

func (in Installer) standIn(ctx context.Context) (string, error) {
	const name = "helm-standin"
	module, hash, err := fluxModule("go.mod", name+"/*.go")
	if err != nil {
		return "", err
	}
	dir, err := in.ensure(ctx, name+"-"+hash, "the helm-controller stand-in", func(dir string) error {
		return GoInstall(ctx, module, "./"+name, dir)
	})
	return filepath.Join(dir, name), err
}

// fluxModule returns the module's folder and a hash of the files that match the patterns.
func fluxModule(patterns ...string) (dir, hash string, err error) {
	root, err := Checkout()
	if err != nil {
		return "", "", err
	}
	dir = filepath.Join(root, "test", "sandbox", "flux")
	sum := sha256.New()
	for _, pattern := range patterns {
		files, _ := fs.Glob(os.DirFS(dir), pattern) // fails only on a malformed pattern
		for _, file := range files {
			content, err := os.ReadFile(filepath.Join(dir, file))
			if err != nil {
				return "", "", err
			}
			sum.Write(content)
		}
	}
	return dir, fmt.Sprintf("%.6x", sum.Sum(nil)), nil
}

// GoInstall builds the packages of a module that match the pattern into the folder bin.
func GoInstall(ctx context.Context, module, pattern, bin string) error {
	// A release has no cgo, and so none of kustomize's support for plugins, which keeps the linker from dropping unused code.
	cmd := exec.CommandContext(ctx, "go", "-C", module, "install", "-tags=kustomize_disable_go_plugin_support", pattern)
	cmd.Env = append(os.Environ(), "GOBIN="+bin)
	_, err := proc.Output(cmd)
	return err
}
