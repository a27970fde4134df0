package check

import (
	"context"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/client-go/rest"

	"github.com/stackbridge/stackbridge/pkg/internal/kube"
)

func gatherDownloads(ctx context.Context, config *rest.Config, deployments []appsv1.Deployment) map[string]fact[[]rbacv1.PolicyRule] {
	denied := map[string]fact[[]rbacv1.PolicyRule]{}
	for _, d := range deployments {
		_, asked := denied[d.Namespace]
		if asked || d.Labels[labelComponent] != sourceController {
			continue
		}
		if strings.Contains(controller{Deployment: &d}.flag("storage-adv-addr"), ".svc") {
			denied[d.Namespace] = learn(kube.Denied(ctx, config, d.Namespace, kube.FluxRules()))
		}
	}
	return denied
}

// judgeDownloads only warns, because no release needs them.
func (f *facts) judgeDownloads() (findings []finding) {
	for _, namespace := range slices.Sorted(maps.Keys(f.deniedInFlux)) {
		o := pass("the server may download artifacts from source-controller in %s", namespace)
		switch denied := f.deniedInFlux[namespace]; {
		case denied.err != nil:
			o = unread(denied.err)
		case len(denied.value) > 0:
			o = warn("the server may not download artifacts from source-controller in %s", namespace).
				fix("to use diff --rendered, add these rules to a Role of the server's there; on its own cluster, " +
					"the chart's rbac.renderedDiffs and rbac.fluxNamespace do so").granting(denied.value)
		}
		findings = append(findings, named("rendered-diffs", o))
	}
	return findings
}
