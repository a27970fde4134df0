// Command chartgen writes the files of the Helm chart that follow from the code: its
// permissions and its copy of the CRDs. "make generate" runs it at the root of the checkout.
package main

import (
	"errors"
	"log"
	"os"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"github.com/stackbridge/stackbridge/pkg/internal/kube"
)

const (
	files  = "charts/stackbridge/files/"
	header = "# Generated from pkg/internal/kube by make generate. DO NOT EDIT.\n"
)

func main() {
	if err := errors.Join(writeRBAC(), copyCRDs()); err != nil {
		log.Fatal(err)
	}
}

func writeRBAC() error {
	aggregate, base := kube.DeployerRoles()
	// The aggregate's rules belong to Kubernetes, so even an empty list must not be applied.
	role := func(r *rbacv1.ClusterRole, field string, value any) map[string]any {
		return map[string]any{
			"apiVersion": rbacv1.SchemeGroupVersion.String(), "kind": "ClusterRole", "metadata": r.ObjectMeta, field: value,
		}
	}
	text, err := yaml.Marshal(map[string]any{
		"cluster":    append(kube.Needs{NamespaceRole: aggregate.Name}.Rules(), kube.ResourceRules()...),
		"privileged": append(kube.Needs{NamespaceRole: aggregate.Name, Privileged: true}.Rules(), kube.ResourceRules()...),
		"secrets":    kube.SecretRules(),
		"home":       slices.Concat(kube.HomeRules(), kube.WitnessRules()),
		"flux":       kube.FluxRules(),
		"deployer":   []any{role(base, "rules", base.Rules), role(aggregate, "aggregationRule", aggregate.AggregationRule)},
	})
	if err != nil {
		return err
	}
	return os.WriteFile(files+"rbac.yaml", append([]byte(header), text...), 0o644)
}

func copyCRDs() error {
	if err := os.RemoveAll(files + "crds"); err != nil {
		return err
	}
	return os.CopyFS(files+"crds", os.DirFS("crds"))
}
