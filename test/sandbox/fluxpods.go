package sandbox

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/stackbridge/stackbridge/test/sandbox/internal/proc"
)

// installFluxPods creates what "flux install" would besides the CRDs, with images of the sandbox's own controllers.
func (c *ControlPlane) installFluxPods(ctx context.Context) error {
	export := exec.CommandContext(ctx, c.sandbox.programs["flux"], "install", "--export",
		"--components="+strings.Join(fluxControllers, ","))
	export.Env = c.environ()
	manifests, err := proc.Output(export)
	if err != nil {
		return err
	}
	var wanted []string
	for document := range strings.SplitSeq(manifests, "\n---\n") {
		if strings.Contains(document, "\nkind: Deployment\n") {
			if document, err = c.adaptDeployment(ctx, document); err != nil {
				return err
			}
		}
		if !strings.Contains(document, "\nkind: CustomResourceDefinition\n") {
			wanted = append(wanted, document)
		}
	}
	_, err = c.Kubectl(ctx, strings.Join(wanted, "\n---\n"), "apply", "--server-side", "--validate=false", "-f", "-")
	return err
}

// adaptDeployment pushes the image that a controller's Deployment names, and gives it the sandbox's flags.
func (c *ControlPlane) adaptDeployment(ctx context.Context, document string) (string, error) {
	var deployment appsv1.Deployment
	if err := yaml.Unmarshal([]byte(document), &deployment); err != nil {
		return "", err
	}
	name, container := deployment.Name, &deployment.Spec.Template.Spec.Containers[0]
	container.Args = append(container.Args, c.options.fluxFlags(name)...)
	if name == HelmController {
		// The stand-in listens on nothing by default.
		container.Args = append(container.Args, "--health-addr=:9440", "--metrics-addr=:8080")
	}
	// Every start would otherwise wait 10 s for the second probe.
	container.ReadinessProbe.PeriodSeconds = 1
	image := Image{Programs: map[string]string{"/" + name: c.sandbox.programs[name]}, Entrypoint: []string{"/" + name}, User: "65534:65534"}
	if err := c.sandbox.PushImage(ctx, container.Image, image); err != nil {
		return "", err
	}
	adapted, err := json.Marshal(deployment)
	return string(adapted), err
}

func (c *ControlPlane) awaitFluxPods(ctx context.Context) error {
	_, err := c.Kubectl(ctx, "", "wait", "--namespace", fluxNamespace, "--for=condition=Available", "--timeout=3m", "deployments", "--all")
	if err != nil {
		// The first error is worth showing even if these fail.
		pods, _ := c.Kubectl(ctx, "", "get", "--namespace", fluxNamespace, "nodes,pods,events")
		logs, _ := c.Kubectl(ctx, "", "logs", "--namespace", fluxNamespace, "--selector=app", "--prefix")
		return fmt.Errorf("the Pods of Flux did not start: %w\n%s\n%s", err, pods, logs)
	}
	return nil
}
