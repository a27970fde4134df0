apiVersion: v1
kind: Namespace
metadata:
  name: shop-dev
  labels: {team: shop, stage: dev, kubernetes.io/metadata.name: shop-dev}
---
apiVersion: v1
kind: Namespace
metadata:
  name: shop-prod
  labels: {team: shop, stage: prod, pod-security.kubernetes.io/enforce: restricted}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: company-charts, namespace: flux-system}
spec:
  url: https://charts.example.com
  interval: 1h
  secretRef: {name: charts-login}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: deploy-dev, namespace: flux-system}
spec: {url: "https://git.example.com/shop/deploy", interval: 1m, ref: {branch: main}}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: deploy-prod, namespace: flux-system}
spec: {url: "https://git.example.com/shop/deploy", interval: 1m, ref: {tag: v2.0.1}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: api-defaults, namespace: flux-system}
data:
  values.yaml: |
    logFormat: json
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: api-dev, namespace: flux-system}
spec:
  interval: 10m
  targetNamespace: shop-dev
  releaseName: shop-dev-api
  install: {createNamespace: true}
  chart:
    spec: {chart: service, version: 1.x, sourceRef: {kind: HelmRepository, name: company-charts}}
  valuesFrom: [{kind: ConfigMap, name: api-defaults}]
  values:
    branchCode: "004"
    database: db.shop-dev.svc
    replicas: 1
    securityContext: null
---
apiVersion: helm.toolkit.fluxcd.io/v2beta2
kind: HelmRelease
metadata: {name: api, namespace: flux-system}
spec:
  interval: 10m
  targetNamespace: shop-prod
  timeout: 20m
  dependsOn: [{name: db, namespace: shop-prod}]
  chart:
    spec: {chart: service, version: 1.4.0, sourceRef: {kind: HelmRepository, name: company-charts}}
  valuesFrom: [{kind: ConfigMap, name: api-defaults}]
  values:
    branchCode: "004"
    database: db.shop-prod.svc
    replicas: 3
    securityContext: null
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata: {name: postgres, namespace: shop-prod}
spec: {url: "oci://registry.example.com/charts/postgres", interval: 10m, ref: {tag: 16.2.1}}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: db, namespace: shop-prod}
spec:
  interval: 10m
  chartRef: {kind: OCIRepository, name: postgres}
  valuesFrom: [{kind: Secret, name: db-values}]
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: shop-dev-web, namespace: flux-system}
spec:
  interval: 10m
  targetNamespace: shop-dev
  sourceRef: {kind: GitRepository, name: deploy-dev}
  path: ./web
  prune: true
  images: [{name: shop/web, newTag: "1.10"}]
  postBuild: {substitute: {HOST: shop-dev.example.com}}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: shop-prod-web, namespace: flux-system}
spec:
  interval: 10m
  targetNamespace: shop-prod
  sourceRef: {kind: GitRepository, name: deploy-prod}
  path: ./web
  prune: true
  images: [{name: shop/web, newTag: "1.9"}]
  postBuild: {substitute: {HOST: shop-prod.example.com}}
  patches:
    - target: {kind: Deployment, name: web}
      patch: |
        - {op: replace, path: /spec/replicas, value: 3}
