package sandbox

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	appsv1 "k8s.io/client-go/applyconfigurations/apps/v1"
	corev1 "k8s.io/client-go/applyconfigurations/core/v1"
	applymeta "k8s.io/client-go/applyconfigurations/meta/v1"

	"github.com/stackbridge/stackbridge/test/sandbox/internal/proc"
)

// The names of Flux's controllers, for StopController and StartController.
const (
	SourceController    = "source-controller"
	KustomizeController = "kustomize-controller"
	HelmController      = "helm-controller"
)

// ShardLabel says which of several Flux controllers of a kind serves an object.
const ShardLabel = "sharding.fluxcd.io/key"

// UnservedShard is one whose sources and Kustomizations no controller looks at.
const UnservedShard = "unserved"

const fluxNamespace = "flux-system"

var fluxControllers = []string{SourceController, KustomizeController, HelmController}

// fluxFlags are those in which a controller differs from a stock one.
func (o ControlPlaneOptions) fluxFlags(name string) (flags []string) {
	if o.StockFlux {
		return nil
	}
	if name != HelmController {
		flags = append(flags, "--watch-label-selector="+ShardLabel+" notin ("+UnservedShard+")")
	}
	flags = append(flags, "--concurrent=10")
	if name != SourceController {
		flags = append(flags, "--no-cross-namespace-refs=true", "--feature-gates=CancelHealthCheckOnNewRevision=true")
	}
	return flags
}

func (c *ControlPlane) configureFlux() error {
	c.flux = map[string]*proc.Process{}
	for _, name := range fluxControllers {
		addresses, err := proc.Addresses(3)
		if err != nil {
			return err
		}
		health, metrics, storage := addresses[0], addresses[1], addresses[2]
		args := []string{"--health-addr=" + health, "--metrics-addr=" + metrics}
		if name == SourceController {
			args = append(args, "--storage-path="+filepath.Join(c.dir, "artifacts"),
				"--storage-addr="+storage, "--storage-adv-addr="+storage)
		}
		c.flux[name] = c.process(name, append(args, c.options.fluxFlags(name)...)...)
		c.flux[name].Ready = proc.Answers(http.DefaultClient, "http://"+health+"/readyz")
	}
	return os.Mkdir(filepath.Join(c.dir, "artifacts"), 0o700)
}

// installFlux creates Flux's namespace and CRDs.
func (c *ControlPlane) installFlux(ctx context.Context) error {
	if _, err := c.Kubectl(ctx, "", "create", "namespace", fluxNamespace); err != nil {
		return err
	}
	crds, err := c.sandbox.installer.FluxCRDs(ctx)
	if err != nil {
		return err
	}
	// No module carries HelmRelease's CRD, but the flux command has it built in.
	export := exec.CommandContext(ctx, c.sandbox.programs["flux"], "install", "--export", "--components="+HelmController)
	export.Env = c.environ()
	manifests, err := proc.Output(export)
	if err != nil {
		return err
	}
	var wanted []string
	for document := range strings.SplitSeq(manifests, "\n---\n") {
		if strings.Contains(document, "\nkind: CustomResourceDefinition\n") {
			wanted = append(wanted, document)
		}
	}
	if _, err := c.Kubectl(ctx, strings.Join(wanted, "\n---\n"), "create", "--validate=false", "-f", "-", "-f", crds); err != nil {
		return err
	}
	_, err = c.Kubectl(ctx, "", "wait", "--for=condition=Established", "--timeout=2m", "crd", "--all")
	return err
}

// StopController kills one of Flux's controllers, and scales its placeholder Deployment to zero.
func (c *ControlPlane) StopController(ctx context.Context, name string) error {
	controller, err := c.controller(name)
	if err != nil {
		return err
	}
	controller.Stop(syscall.SIGKILL)
	return c.mirror(ctx, name, 0)
}

// StartController starts one of Flux's controllers again.
func (c *ControlPlane) StartController(ctx context.Context, name string) error {
	controller, err := c.controller(name)
	if err != nil {
		return err
	}
	if err := controller.Start(ctx); err != nil {
		return err
	}
	return c.mirror(ctx, name, 1)
}

// AddFlags restarts one of Flux's controllers with further flags, which win over those that it had.
func (c *ControlPlane) AddFlags(ctx context.Context, name string, flags ...string) error {
	controller, err := c.controller(name)
	if err != nil {
		return err
	}
	controller.Stop(syscall.SIGKILL)
	controller.Args = append(controller.Args, flags...)
	return c.StartController(ctx, name)
}

// StartHelmShard starts a further helm-controller, with the flags that the first has now. It alone serves the
// HelmReleases whose ShardLabel is key. The stand-in cannot do this, and nothing else may use the cluster meanwhile.
func (c *ControlPlane) StartHelmShard(ctx context.Context, key string) error {
	addresses, err := proc.Addresses(2)
	if err != nil {
		return err
	}
	name, health, metrics := HelmController+"-"+key, addresses[0], addresses[1]
	shard := c.process(HelmController, c.flux[HelmController].Args[1:]...)
	shard.Args = append(shard.Args, "--health-addr="+health, "--metrics-addr="+metrics, "--watch-label-selector="+ShardLabel+"="+key)
	shard.Log = c.sandbox.LogPath(name + c.suffix)
	shard.Ready = proc.Answers(http.DefaultClient, "http://"+health+"/readyz")
	c.flux[name] = shard
	if err := c.AddFlags(ctx, HelmController, "--watch-label-selector=!"+ShardLabel); err != nil {
		return err
	}
	return c.StartController(ctx, name)
}

func (c *ControlPlane) controller(name string) (*proc.Process, error) {
	if c.options.RealNode {
		return nil, fmt.Errorf("%s runs in a Pod; change its Deployment with kubectl", name)
	}
	if controller, ok := c.flux[name]; ok {
		return controller, nil
	}
	return nil, fmt.Errorf("no Flux controller is named %q", name)
}

// mirror shows a controller and its flags as a Deployment, where a real cluster has them.
func (c *ControlPlane) mirror(ctx context.Context, name string, replicas int32) error {
	selector := map[string]string{"app": name}
	container := corev1.Container().WithName("manager").WithImage("sandbox/" + name).WithArgs(c.flux[name].Args[1:]...)
	deployment := appsv1.Deployment(name, fluxNamespace).
		WithLabels(map[string]string{
			"app.kubernetes.io/component": name, "app.kubernetes.io/instance": fluxNamespace, "app.kubernetes.io/part-of": "flux",
		}).
		WithSpec(appsv1.DeploymentSpec().WithReplicas(replicas).
			WithSelector(applymeta.LabelSelector().WithMatchLabels(selector)).
			WithTemplate(corev1.PodTemplateSpec().WithLabels(selector).WithSpec(corev1.PodSpec().WithContainers(container))))
	_, err := c.client.AppsV1().Deployments(fluxNamespace).Apply(ctx, deployment, metav1.ApplyOptions{FieldManager: "sandbox", Force: true})
	return err
}
