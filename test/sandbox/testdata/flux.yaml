# The smoke test expands the variables.
apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata: {name: chart}
spec:
  url: oci://$SANDBOX_REGISTRY/charts/web
  ref: {tag: 1.0.0}
  layerSelector: {mediaType: application/vnd.cncf.helm.chart.content.v1.tar+gzip, operation: copy}
  insecure: true
  interval: 1h
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: from-oci}
spec:
  chartRef: {kind: OCIRepository, name: chart}
  interval: 1h
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: broken}
spec:
  chartRef: {kind: OCIRepository, name: chart}
  values: {image: "example.com/broken:1"}
  timeout: 3s
  interval: 1h
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: charts}
spec:
  url: $SANDBOX_CHARTS/stable
  interval: 1h
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmChart
metadata: {name: chart}
spec:
  sourceRef: {kind: HelmRepository, name: charts}
  chart: web
  version: 2.0.0
  interval: 1h
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: from-http}
spec:
  chartRef: {kind: HelmChart, name: chart}
  interval: 1h
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: deploy}
spec:
  url: $SANDBOX_GIT/team/deploy
  ref: {tag: v1.0.0}
  interval: 1h
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: from-git}
spec:
  sourceRef: {kind: GitRepository, name: deploy}
  targetNamespace: default
  prune: true
  wait: true
  interval: 1h
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata: {name: deploy}
spec:
  url: oci://$SANDBOX_REGISTRY/deploy
  ref: {tag: latest}
  insecure: true
  interval: 1h
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: from-oci}
spec:
  sourceRef: {kind: OCIRepository, name: deploy}
  targetNamespace: default
  namePrefix: oci-
  prune: true
  wait: true
  interval: 1h
