package tools

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// NodePrograms are those from conda-forge that the real node and the shop's images need besides Programs.
var NodePrograms = []string{"kubelet", "kube-proxy", "kube-scheduler", "coredns", "valkey-server"}

// debianPackages says which package holds each program that the real node takes from the system.
var debianPackages = map[string]string{
	"busybox":    "busybox-static",
	"catatonit":  "catatonit",
	"containerd": "containerd",
	"host-local": "containernetworking-plugins",
	"ip":         "iproute2",
	"iptables":   "iptables",
	"ldd":        "libc-bin",
	"mount":      "mount",
	"nsenter":    "util-linux",
	"runc":       "runc",
}

// SystemPath is PATH with the folders of an administrator's programs, which a user's often lacks.
func SystemPath() string { return os.Getenv("PATH") + ":/usr/sbin:/sbin" }

// System finds one of the programs that the real node takes from the system.
func System(program string) (string, error) {
	cni := []string{"/usr/lib/cni", "/usr/libexec/cni", "/opt/cni/bin"}
	for _, dir := range append(filepath.SplitList(SystemPath()), cni...) {
		if path, err := exec.LookPath(filepath.Join(dir, program)); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is not installed: apt-get install %s", program, debianPackages[program])
}

// SystemLacks says which of them are missing, and how to get them.
func SystemLacks() []string {
	var programs, packages []string
	for _, program := range slices.Sorted(maps.Keys(debianPackages)) {
		if _, err := System(program); err != nil {
			programs = append(programs, program)
			packages = append(packages, debianPackages[program])
		}
	}
	if len(programs) == 0 {
		return nil
	}
	return []string{strings.Join(programs, ", ") + ": apt-get install " + strings.Join(packages, " ")}
}
