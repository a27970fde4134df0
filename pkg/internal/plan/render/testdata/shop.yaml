# Every pairing of source and component.
apiVersion: stackbridge.dev/v1alpha1
kind: Stack
metadata: {name: shop}
spec:
  sources:
    charts:
      oci: {url: "oci://registry.example.com/charts", secretRef: {name: login}}
    bundle:
      oci: {url: "oci://registry.example.com/bundle", ref: {tag: v3.0.0}}
    deploy:
      git: {url: "https://git.example.com/shop/deploy", ref: {tag: v2.0.1}}
    public:
      helmRepository: {url: "https://charts.example.com"}
  namespace:
    labels: {team: shop}
    quota: {pods: 40}
    limits: [{type: Container, default: {memory: 128Mi}}]
  components:
    db:
      deletionPolicy: retain
      helm: {source: public, chart: postgres, version: 16.2.1, valuesFiles: [values.yaml]}
    migrate:
      dependsOn: [db]
      timeout: 2m
      kustomize:
        source: deploy
        path: ./migrate
        patches:
          once: {target: {kind: Job}, patch: [{op: add, path: /spec/backoffLimit, value: 0}]}
    api:
      dependsOn: [migrate]
      helm:
        source: charts
        chart: service
        version: 1.4.0
        values: {memory: null, code: "004", answer: "yes", shell: "${X}", big: 9007199254740993}
    web:
      dependsOn: [api]
      helm:
        source: deploy
        chart: ./charts/web
        releaseName: storefront
        release: {interval: 1h, upgrade: {strategy: {name: RetryOnFailure}}, commonMetadata: {annotations: {owner: web}}}
    dashboards:
      kustomize: {source: bundle}
---
apiVersion: stackbridge.dev/v1alpha1
kind: Environment
metadata: {name: preprod}
spec:
  stack: shop
