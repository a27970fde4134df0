package model

import (
	"errors"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

// The shapes of Flux's own fields: its Go types without what stackbridge owns,
// and with the choices that only its CRDs state.

var (
	errOwned    = fault.New("stackbridge sets this")
	errAccount  = errOwned.Fix("use the Environment's access")
	errSuspend  = fault.New("stackbridge never suspends").Fix("use `flux suspend`, or the component's enabled")
	errIdentity = fault.New("stackbridge owns service accounts").Fix("use the source's secretRef")
)

func useComponent(field string) error { return errOwned.Fix("use the component's %s", field) }
func useSource(field string) error    { return errOwned.Fix("use the source's %s", field) }

// consumerShape does what HelmReleases and Kustomizations have in common.
func consumerShape(s *shape) *shape {
	s.set("commonMetadata.labels", stringMap(checkForeignKey, checkLabelValue))
	s.set("commonMetadata.annotations", stringMap(checkForeignKey, nil))
	return s.optional("interval").refuse(map[string]error{
		"dependsOn":          useComponent("dependsOn"),
		"kubeConfig":         errOwned.Fix("use the Environment's cluster"),
		"serviceAccountName": errAccount,
		"suspend":            errSuspend,
		"targetNamespace":    useComponent("targetNamespace"),
		"timeout":            useComponent("timeout"),
	})
}

func helmReleaseShape() *shape {
	crds := oneOf(helmv2.Skip, helmv2.Create, helmv2.CreateReplace)
	strategy := oneOf(helmv2.ActionStrategyRemediateOnFailure, helmv2.ActionStrategyRetryOnFailure)
	serverSide := oneOf("enabled", "disabled", "auto")
	return consumerShape(shapeOf[helmv2.HelmReleaseSpec]()).refuse(map[string]error{
		"chart":            useComponent("helm.source, helm.chart and helm.version"),
		"chartRef":         useComponent("helm.source, helm.chart and helm.version"),
		"releaseName":      useComponent("helm.releaseName"),
		"storageNamespace": fault.New("stackbridge keeps releases in the environment's namespace").Fix("remove this"),
		"values":           useComponent("helm.values"),
	}).checks(checks{
		"driftDetection.mode":             oneOf("enabled", "warn", "disabled"),
		"install.crds":                    crds,
		"install.strategy.name":           strategy,
		"postRenderStrategy":              oneOf("nohooks", "combined", "separate"),
		"rollback.serverSideApply":        serverSide,
		"uninstall.deletionPropagation":   oneOf("background", "foreground", "orphan"),
		"upgrade.chartNameChangeStrategy": oneOf("InPlaceUpdate", "Reinstall"),
		"upgrade.crds":                    crds,
		"upgrade.remediation.strategy":    oneOf("rollback", "uninstall"),
		"upgrade.serverSideApply":         serverSide,
		"upgrade.strategy.name":           strategy,
		"valuesFrom.*.kind":               oneOf("Secret", "ConfigMap"),
		"valuesFrom.*.name":               checkObjectName,
		"waitStrategy.name":               oneOf("poller", "legacy"),
	})
}

func kustomizationShape() *shape {
	return consumerShape(shapeOf[kustomizev1.KustomizationSpec]()).optional("prune").refuse(map[string]error{
		"decryption.serviceAccountName": errAccount,
		"deletionPolicy":                useComponent("deletionPolicy"),
		"images":                        useComponent("kustomize.images"),
		"patches":                       useComponent("kustomize.patches"),
		"path":                          useComponent("kustomize.path"),
		"postBuild.substitute":          useComponent("kustomize.substitute"),
		"sourceRef":                     useComponent("kustomize.source"),
	}).checks(checks{
		"buildMetadata.*":                 oneOf("originAnnotations", "transformerAnnotations"),
		"decryption.provider":             oneOf("sops"),
		"postBuild.substituteFrom.*.kind": oneOf("Secret", "ConfigMap"),
		"postBuild.substituteFrom.*.name": checkObjectName,
		"postBuild.substituteStrategy":    oneOf("WithVariables", "Always"),
	})
}

// repositoryShape does what all sources have in common.
func repositoryShape(s *shape, providers ...string) *shape {
	return s.optional("interval").refuse(map[string]error{
		"secretRef": useSource("secretRef"),
		"suspend":   errSuspend,
		"url":       useSource("url"),
	}).checks(checks{"provider": oneOf(providers...), "timeout": checkFetchTimeout})
}

func ociRepositoryShape() *shape {
	return repositoryShape(shapeOf[sourcev1.OCIRepositorySpec](), "generic", "aws", "azure", "gcp").refuse(map[string]error{
		"insecure":           useSource("insecure"),
		"ref":                useSource("ref"),
		"serviceAccountName": errIdentity,
	}).checks(checks{
		"layerSelector.operation": oneOf("extract", "copy"),
		"verify.provider":         oneOf("cosign", "notation"),
	}).optional("verify.provider")
}

func gitRepositoryShape() *shape {
	return repositoryShape(shapeOf[sourcev1.GitRepositorySpec](), "generic", "aws", "azure", "github").refuse(map[string]error{
		"ref":                useSource("ref"),
		"serviceAccountName": errIdentity,
	}).checks(checks{"verify.mode": oneOf("head", "HEAD", "Tag", "TagAndHEAD")})
}

func helmRepositoryShape() *shape {
	return repositoryShape(shapeOf[sourcev1.HelmRepositorySpec](), "generic", "aws", "azure", "gcp").refuse(map[string]error{
		"accessFrom": fault.New("a source serves its own environment only").Fix("remove this"),
		"insecure":   useSource("insecure"),
		"type":       errOwned.Fix("start the source's url with oci://"),
	})
}

// checkFetchTimeout keeps to the units that Flux's sources accept, which end at minutes.
func checkFetchTimeout(s string) error {
	if d, _ := time.ParseDuration(s); d >= time.Hour {
		return errors.New("must be less than an hour")
	}
	return checkFluxDuration(s)
}
