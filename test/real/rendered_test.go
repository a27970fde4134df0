package real_test

import "github.com/stackbridge/stackbridge/test/harness"

// diffRendered has the installed server download from source-controller's Pod, with only the chart's Role, and render in its own.
func (i *installation) diffRendered() {
	i.dev.Stackbridge("check").Exits(harness.Done).Says("the server may download artifacts from source-controller in flux-system")
	i.dev.Start("kubectl", "auth", "can-i", "create", "pods", "--subresource=portforward", "--namespace", i.dev.Name,
		"--as=system:serviceaccount:stackbridge:stackbridge").Exits(1).Says("no")

	// The shop has its sources already. api is a chart, and migrate an overlay.
	const upgrade = "{apiVersion: stackbridge.dev/v1alpha1, kind: Environment, metadata: {name: dev}, " +
		`spec: {stack: shop, parameters: {domain: shop.example.com, apiTag: "1.1"}}}`
	i.dev.Feed("---\n"+upgrade, "stackbridge", "diff", "-f", "-", "--rendered").Exits(harness.Done).
		Says("Deployment/api", "Job/migrate", "registry.example.com/shop/api:1.1")

	// A new environment has none, and no namespace.
	fresh := rig.NewEnv(i.T, harness.Direct)
	fresh.Variables = i.home.Variables
	fresh.Components["app"] = "{extends: chart, helm: {source: http}}"
	fresh.Stackbridge("diff", "-f", fresh.File(), "--rendered").Exits(harness.Done).Says("Deployment/app created")
}
