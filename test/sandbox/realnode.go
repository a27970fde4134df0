package sandbox

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"syscall"
	"text/template"

	"github.com/stackbridge/stackbridge/test/sandbox/internal/isolate"
	"github.com/stackbridge/stackbridge/test/sandbox/internal/node"
	"github.com/stackbridge/stackbridge/test/sandbox/internal/proc"
	"github.com/stackbridge/stackbridge/test/sandbox/internal/tools"
)

const pauseImage = "registry.k8s.io/pause:sandbox"

//go:embed realnode
var nodeFiles embed.FS

// configureRealNode prepares the node's processes, in the order of their start.
func (c *ControlPlane) configureRealNode(ctx context.Context) (err error) {
	programs := c.sandbox.programs
	for _, name := range tools.NodePrograms {
		if programs[name], err = c.sandbox.installer.Path(ctx, name); err != nil {
			return err
		}
	}
	for _, name := range []string{"containerd", "catatonit", "host-local"} {
		if programs[name], err = tools.System(name); err != nil {
			return err
		}
	}
	pause := Image{Programs: map[string]string{"/pause": programs["catatonit"]}, Entrypoint: []string{"/pause", "-P"}, User: "65535"}
	if err := errors.Join(c.writeNodeFiles(), c.sandbox.PushImage(ctx, pauseImage, pause)); err != nil {
		return err
	}

	proxyVariables, err := c.sandbox.serveAnyRegistry()
	if err != nil {
		return err
	}

	kubeconfig := "--kubeconfig=" + c.Kubeconfig
	containerd := c.process("containerd", "--config=containerd.toml")
	containerd.Env = append(containerd.Env, proxyVariables...)
	containerd.Ready = func(context.Context) error {
		_, err := os.Stat("/run/containerd/containerd.sock")
		return err
	}
	kubelet := c.process("kubelet", kubeconfig, "--config=kubelet.yaml", "--node-ip="+isolate.NodeIP)
	kubelet.Ready = proc.Answers(http.DefaultClient, "http://127.0.0.1:10248/healthz")
	scheduler := c.process("kube-scheduler", kubeconfig, "--secure-port=0", "--leader-elect=false")
	// The limits of connection tracking are the host's. With masquerading, replies need no filter on the bridge.
	proxy := c.process("kube-proxy", kubeconfig, "--cluster-cidr="+isolate.PodRange, "--masquerade-all", "--oom-score-adj=0",
		"--conntrack-max-per-core=0", "--conntrack-tcp-timeout-established=0", "--conntrack-tcp-timeout-close-wait=0")
	proxy.Ready = proc.Answers(http.DefaultClient, "http://127.0.0.1:10256/healthz")
	dns := c.process("coredns", "-conf", "Corefile")
	dns.Ready = proc.Answers(http.DefaultClient, "http://127.0.0.1:8181/ready")
	c.realNode = []*proc.Process{containerd, scheduler, kubelet, dns, proxy}
	return nil
}

func (c *ControlPlane) writeNodeFiles() error {
	files, err := template.ParseFS(nodeFiles, "realnode/*")
	if err != nil {
		return err
	}
	values := map[string]string{
		"Dir": c.dir, "Kubeconfig": c.Kubeconfig, "PauseImage": pauseImage,
		"CNI":    filepath.Dir(c.sandbox.programs["host-local"]),
		"Bridge": isolate.Bridge, "NodeIP": isolate.NodeIP, "PodRange": isolate.PodRange,
	}
	for _, file := range files.Templates() {
		var text bytes.Buffer
		if err := file.Execute(&text, values); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(c.dir, file.Name()), text.Bytes(), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// startRealNode starts the node's processes. Containers outlast stop, as they outlast a kubelet, and end with this program.
func (c *ControlPlane) startRealNode(ctx context.Context) (stop func(), err error) {
	if err := isolate.Guard(); err != nil {
		return nil, err
	}
	stopProvisioner, err := node.Provision(ctx, c.client, "/var/lib/volumes", c.sandbox.LogPath("provisioner"))
	if err != nil {
		return nil, err
	}
	stop = func() {
		stopProvisioner()
		for _, process := range c.realNode {
			process.Stop(syscall.SIGKILL)
		}
	}
	for _, process := range c.realNode {
		if err := process.Start(ctx); err != nil {
			stop()
			return nil, err
		}
	}
	return stop, nil
}
