package tools

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// DefaultPostgres is the major version of PostgreSQL that a sandbox runs.
const DefaultPostgres = 18

// postgresPackages holds the oldest and the newest supported version.
var postgresPackages = map[int]string{13: "postgresql=13.23", 18: "postgresql=18.6"}

// packages says which conda-forge package holds a program, followed by any that it needs and does not declare.
var packages = map[string]string{
	"cfn-lint":                "cfn-lint=0.71.1 python=3.10 setuptools=75",
	"coredns":                 "coredns=1.8.4",
	"etcd":                    "etcd=3.4.16",
	"flux":                    "flux=2.8.8",
	"golangci-lint":           "golangci-lint=2.11.4", // 2.12 replays another checkout's cached findings, without their nolint comments.
	"helm":                    "kubernetes-helm=4.2.0",
	"kube-apiserver":          "kubernetes-server=1.34.3",
	"kube-controller-manager": "kubernetes-server=1.34.3",
	"kube-proxy":              "kubernetes-server=1.34.3",
	"kube-scheduler":          "kubernetes-server=1.34.3",
	"kubelet":                 "kubernetes-server=1.34.3",
	"kubectl":                 "kubernetes-client=1.34.3",
	"kustomize":               "kustomize=5.8.1",
	"moto_server":             "moto=5.1.22 flask=3.1.3 flask-cors=6.0.2",
	"prometheus":              "prometheus=2.34.0",
	"psql":                    postgresPackages[DefaultPostgres],
	"valkey-server":           "valkey-server=9.1.0",
}

// Programs are those that a sandbox needs, the slowest to install last.
var Programs = []string{
	"psql", "etcd", "kube-apiserver", "kube-controller-manager", "kubectl", "helm", "flux", "kustomize",
	"source-controller", "kustomize-controller", "helm-controller",
}

// RealHelmController is the program that replaces the stand-in, if the user named one.
func RealHelmController() string { return os.Getenv("SANDBOX_HELM_CONTROLLER") }

// RealExternalSecrets is the same for External Secrets Operator.
func RealExternalSecrets() string { return os.Getenv("SANDBOX_EXTERNAL_SECRETS") }

// Path installs a program if need be, and returns its path.
func (in Installer) Path(ctx context.Context, program string) (string, error) {
	switch spec, packaged := packages[program]; {
	case packaged:
		bin, err := in.conda(ctx, spec)
		return filepath.Join(bin, program), err
	case slices.Contains(fluxControllers, program):
		dir, err := in.fluxControllers(ctx)
		return filepath.Join(dir, program), err
	case program == "helm-controller" && RealHelmController() == "":
		return in.standIn(ctx)
	case program == "helm-controller":
		return named("SANDBOX_HELM_CONTROLLER")
	case program == "external-secrets":
		return named("SANDBOX_EXTERNAL_SECRETS")
	}
	known := slices.Concat(slices.Collect(maps.Keys(packages)), Programs)
	slices.Sort(known)
	return "", fmt.Errorf("unknown tool %q; there are %s", program, strings.Join(slices.Compact(known), ", "))
}

// named finds the program that a variable names.
func named(variable string) (string, error) {
	path, err := exec.LookPath(os.Getenv(variable))
	if err != nil {
		return "", fmt.Errorf("%s: %w", variable, err)
	}
	return filepath.Abs(path)
}

// All installs Programs, and returns their paths by name.
func (in Installer) All(ctx context.Context) (map[string]string, error) {
	paths := map[string]string{}
	for _, program := range Programs {
		path, err := in.Path(ctx, program)
		if err != nil {
			return nil, err
		}
		paths[program] = path
	}
	return paths, nil
}

// Postgres installs a major version of PostgreSQL if need be, and returns its bin folder.
func (in Installer) Postgres(ctx context.Context, major int) (string, error) {
	spec, ok := postgresPackages[major]
	if !ok {
		return "", fmt.Errorf("no PostgreSQL %d; there are %v", major, slices.Sorted(maps.Keys(postgresPackages)))
	}
	return in.conda(ctx, spec)
}
