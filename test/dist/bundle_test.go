package dist_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/operator-framework/api/pkg/manifests"
	"github.com/operator-framework/api/pkg/validation"

	"github.com/stackbridge/stackbridge/test/harness"
)

// disruptionWarning is about the deployer's role: application charts do bring disruption budgets.
const disruptionWarning = "permission to create/update poddisruptionbudgets"

func checkBundle(t *testing.T, dir, image string) {
	bundle, err := manifests.GetBundleFromDir(dir)
	harness.Check(t, err)

	// Of the rest, two are deprecated, and MultipleArchitecturesValidator pulls the image.
	validators := validation.DefaultBundleValidators.WithValidators(
		validation.OperatorHubV2Validator, validation.StandardCapabilitiesValidator, validation.StandardCategoriesValidator,
		validation.ObjectValidator, validation.AlphaDeprecatedAPIsValidator, validation.GoodPracticesValidator,
	)
	for _, result := range validators.Validate(bundle.ObjectsToValidate()...) {
		for _, finding := range slices.Concat(result.Errors, result.Warnings) {
			if !strings.Contains(finding.Error(), disruptionWarning) {
				t.Error(finding)
			}
		}
	}

	var objects []string
	for _, object := range bundle.Objects {
		objects = append(objects, object.GetNamespace()+object.GetKind()+"/"+object.GetName())
	}
	slices.Sort(objects)
	if want := []string{
		"ClusterRole/stackbridge-deployer", "ClusterRole/stackbridge-deployer-base",
		"ClusterServiceVersion/stackbridge.v" + version, "ConfigMap/stackbridge",
		"CustomResourceDefinition/clusters.stackbridge.dev", "CustomResourceDefinition/environments.stackbridge.dev",
		"CustomResourceDefinition/stacks.stackbridge.dev", "PodDisruptionBudget/stackbridge", "Service/stackbridge",
		"Service/stackbridge-metrics",
	}; !slices.Equal(objects, want) {
		t.Errorf("got the objects %v, want %v", objects, want)
	}

	install := bundle.CSV.Spec.InstallStrategy.StrategySpec
	pod := install.DeploymentSpecs[0].Spec.Template.Spec
	if server := pod.Containers[0]; server.Image != image+":"+version || server.SecurityContext.RunAsUser != nil {
		t.Errorf("want the release's image, and no user id: %+v", server)
	}
	for _, granted := range slices.Concat(install.Permissions, install.ClusterPermissions) {
		if granted.ServiceAccountName != pod.ServiceAccountName || len(granted.Rules) == 0 {
			t.Errorf("want rules for the account %s: %+v", pod.ServiceAccountName, granted)
		}
	}
}
