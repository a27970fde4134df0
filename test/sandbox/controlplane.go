package sandbox

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/stackbridge/stackbridge/test/sandbox/internal/node"
	"github.com/stackbridge/stackbridge/test/sandbox/internal/proc"
)

// ControlPlaneOptions configure a ControlPlane.
type ControlPlaneOptions struct {
	// StockFlux leaves Flux's flags at their defaults: four workers, no feature
	// gates, and references across namespaces allowed.
	StockFlux bool
}

// ControlPlane is one cluster: etcd, the API server, the controller manager, Flux and a node.
type ControlPlane struct {
	// Kubeconfig is the path of an administrator's kubeconfig, and Config the same for Go clients.
	Kubeconfig string
	Config     *rest.Config
	// ServerKubeconfig is that of the user "stackbridge", whose writes are audited. It is self-contained.
	ServerKubeconfig string

	sandbox                  *Sandbox
	dir, suffix, etcdURL     string
	client                   kubernetes.Interface
	etcd, apiserver, manager *proc.Process
	options                  Options
	// With the real node, flux is empty. With the simulated one, realNode is.
	flux     map[string]*proc.Process
	realNode []*proc.Process

	applying sync.Mutex

	startingSecrets sync.Mutex
	servesSecrets   bool

	mu        sync.Mutex
	installed bool
	stopNode  func()
}

// StartControlPlane starts a further cluster with a simulated node, which shares the sandbox's sources and ends with it.
func (s *Sandbox) StartControlPlane(ctx context.Context, options ControlPlaneOptions) (*ControlPlane, error) {
	return s.startControlPlane(ctx, Options{ControlPlaneOptions: options})
}

func (s *Sandbox) startControlPlane(ctx context.Context, options Options) (*ControlPlane, error) {
	suffix := s.nextSuffix("cluster")
	c := &ControlPlane{sandbox: s, options: options, suffix: suffix, dir: filepath.Join(s.Dir, "cluster"+suffix)}
	if err := os.Mkdir(c.dir, 0o700); err != nil {
		return nil, err
	}
	if err := c.configure(ctx); err != nil {
		return nil, err
	}
	s.onStop(c.Halt)
	defer s.installer.Announce("Starting Kubernetes and Flux")()
	if err := c.Resume(ctx); err != nil {
		c.Halt()
		return nil, err
	}
	return c, nil
}

func (c *ControlPlane) configure(ctx context.Context) error {
	if err := c.configureKubernetes(); err != nil {
		return err
	}
	if c.options.RealNode {
		return c.configureRealNode(ctx)
	}
	return c.configureFlux()
}

// Halt kills the cluster's processes, as an outage would, and keeps its data.
func (c *ControlPlane) Halt() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stopNode != nil {
		c.stopNode()
		c.stopNode = nil
	}
	for _, controller := range c.flux {
		controller.Stop(syscall.SIGKILL)
	}
	for _, process := range []*proc.Process{c.manager, c.apiserver, c.etcd} {
		process.Stop(syscall.SIGKILL)
	}
}

// Resume starts whichever of the cluster's processes is not running, on its old address.
func (c *ControlPlane) Resume(ctx context.Context) (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, process := range []*proc.Process{c.etcd, c.apiserver} {
		if err := process.Start(ctx); err != nil {
			return err
		}
	}
	if !c.installed {
		if err := c.install(ctx); err != nil {
			return err
		}
		c.installed = true
	}
	// The garbage collector and quotas look for new kinds only every 30 s, so they start after the CRDs.
	if err := c.manager.Start(ctx); err != nil {
		return err
	}
	if c.stopNode == nil {
		if c.stopNode, err = c.startNode(ctx); err != nil {
			return err
		}
	}
	if c.options.RealNode {
		return c.awaitFluxPods(ctx)
	}
	for name := range c.flux {
		if err := c.StartController(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

func (c *ControlPlane) startNode(ctx context.Context) (stop func(), err error) {
	if c.options.RealNode {
		return c.startRealNode(ctx)
	}
	return node.Start(c.client, c.sandbox.LogPath("node"+c.suffix))
}

// Kubectl runs kubectl as an administrator, with the given standard input, and returns its output.
func (c *ControlPlane) Kubectl(ctx context.Context, stdin string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, c.sandbox.programs["kubectl"], args...)
	cmd.Env = c.environ()
	cmd.Stdin = strings.NewReader(stdin)
	return proc.Output(cmd)
}

func (c *ControlPlane) install(ctx context.Context) error {
	if _, err := c.Kubectl(ctx, "", "create", "clusterrolebinding", "sandbox-"+serverUser,
		"--clusterrole=cluster-admin", "--user="+serverUser); err != nil {
		return err
	}
	if err := c.installFlux(ctx); err != nil || !c.options.RealNode {
		return err
	}
	return c.installFluxPods(ctx)
}

func (c *ControlPlane) process(program string, args ...string) *proc.Process {
	return &proc.Process{
		Args: append([]string{c.sandbox.programs[program]}, args...),
		Env:  c.environ(), Dir: c.dir, Log: c.sandbox.LogPath(program + c.suffix),
	}
}

func (c *ControlPlane) environ() []string {
	// Cores are scarcer than memory here, and these programs make much garbage.
	return isolated(c.dir, "KUBECONFIG="+c.Kubeconfig, "RUNTIME_NAMESPACE="+fluxNamespace, "GOGC=300")
}
