nodes:
- digest: sha256:a6c7f4eeb2e05168fcebd31d3bcb4f6cc389b66de0b84b5a2feb93d446aa995f
  id: Namespace/preprod
  kind: object
  spec:
    apiVersion: v1
    kind: Namespace
    metadata:
      annotations:
        kustomize.toolkit.fluxcd.io/prune: disabled
        kustomize.toolkit.fluxcd.io/substitute: disabled
        stackbridge.dev/digest: sha256:a6c7f4eeb2e05168fcebd31d3bcb4f6cc389b66de0b84b5a2feb93d446aa995f
        stackbridge.dev/pod-security: baseline
      labels:
        app.kubernetes.io/managed-by: stackbridge
        stackbridge.dev/environment: preprod
        stackbridge.dev/stack: shop
        stackbridge.dev/tenant: default
        team: shop
      name: preprod
  stage: 10
- after:
  - Namespace/preprod
  digest: sha256:e360f500987cca16b161058da137ae1f6534b44984695d2cdf3a14fd843166c8
  id: ServiceAccount/stackbridge
  kind: object
  spec:
    apiVersion: v1
    kind: ServiceAccount
    metadata:
      annotations:
        kustomize.toolkit.fluxcd.io/substitute: disabled
        stackbridge.dev/digest: sha256:e360f500987cca16b161058da137ae1f6534b44984695d2cdf3a14fd843166c8
      labels:
        app.kubernetes.io/managed-by: stackbridge
        stackbridge.dev/environment: preprod
        stackbridge.dev/stack: shop
        stackbridge.dev/tenant: default
      name: stackbridge
      namespace: preprod
  stage: 10
- after:
  - Namespace/preprod
  digest: sha256:882ff2d301ce413be9000b631f771260976ff96a8dc751d680918b69ff24a93f
  id: RoleBinding/stackbridge-deployer
  kind: object
  spec:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata:
      annotations:
        kustomize.toolkit.fluxcd.io/substitute: disabled
        stackbridge.dev/digest: sha256:882ff2d301ce413be9000b631f771260976ff96a8dc751d680918b69ff24a93f
      labels:
        app.kubernetes.io/managed-by: stackbridge
        stackbridge.dev/environment: preprod
        stackbridge.dev/stack: shop
        stackbridge.dev/tenant: default
      name: stackbridge-deployer
      namespace: preprod
    roleRef:
      apiGroup: rbac.authorization.k8s.io
      kind: ClusterRole
      name: stackbridge-deployer
    subjects:
    - kind: ServiceAccount
      name: stackbridge
      namespace: preprod
  stage: 10
- after:
  - Namespace/preprod
  digest: sha256:138318a7110699082d12e7dacbc1031d779ba3456b5ddd505977a40775f36203
  id: ResourceQuota/stackbridge
  kind: object
  restricts: true
  spec:
    apiVersion: v1
    kind: ResourceQuota
    metadata:
      annotations:
        kustomize.toolkit.fluxcd.io/substitute: disabled
        stackbridge.dev/digest: sha256:138318a7110699082d12e7dacbc1031d779ba3456b5ddd505977a40775f36203
      labels:
        app.kubernetes.io/managed-by: stackbridge
        stackbridge.dev/environment: preprod
        stackbridge.dev/stack: shop
        stackbridge.dev/tenant: default
      name: stackbridge
      namespace: preprod
    spec:
      hard:
        pods: "40"
  stage: 10
- after:
  - Namespace/preprod
  digest: sha256:127c278c1cdfec106a3dbdc466842dea85040cb6e072b5a9d4b78d31bb53504f
  id: LimitRange/stackbridge
  kind: object
  restricts: true
  spec:
    apiVersion: v1
    kind: LimitRange
    metadata:
      annotations:
        kustomize.toolkit.fluxcd.io/substitute: disabled
        stackbridge.dev/digest: sha256:127c278c1cdfec106a3dbdc466842dea85040cb6e072b5a9d4b78d31bb53504f
      labels:
        app.kubernetes.io/managed-by: stackbridge
        stackbridge.dev/environment: preprod
        stackbridge.dev/stack: shop
        stackbridge.dev/tenant: default
      name: stackbridge
      namespace: preprod
    spec:
      limits:
      - default:
          memory: 128Mi
        type: Container
  stage: 10
- after:
  - Namespace/preprod
  digest: sha256:d7dac18047d03d94f4ce497a5b5b41335a0836d8bd88da6dcc3c426f9879c7fd
  id: OCIRepository/bundle-17caa2471e
  kind: object
  spec:
    apiVersion: source.toolkit.fluxcd.io/v1
    kind: OCIRepository
    metadata:
      annotations:
        kustomize.toolkit.fluxcd.io/substitute: disabled
        stackbridge.dev/digest: sha256:d7dac18047d03d94f4ce497a5b5b41335a0836d8bd88da6dcc3c426f9879c7fd
      labels:
        app.kubernetes.io/managed-by: stackbridge
        stackbridge.dev/environment: preprod
        stackbridge.dev/stack: shop
        stackbridge.dev/tenant: default
      name: bundle-17caa2471e
      namespace: preprod
    spec:
      interval: 10m0s
      ref:
        tag: v3.0.0
      url: oci://registry.example.com/bundle
  stage: 20
- after:
  - Namespace/preprod
  digest: sha256:99a303474df8da681dbe8b3a2585bbef3a48a0b428df7d58d3a2894604f8179c
  id: HelmRepository/public-95533105eb
  kind: object
  spec:
    apiVersion: source.toolkit.fluxcd.io/v1
    kind: HelmRepository
    metadata:
      annotations:
        kustomize.toolkit.fluxcd.io/substitute: disabled
        stackbridge.dev/digest: sha256:99a303474df8da681dbe8b3a2585bbef3a48a0b428df7d58d3a2894604f8179c
      labels:
        app.kubernetes.io/managed-by: stackbridge
        stackbridge.dev/environment: preprod
        stackbridge.dev/stack: shop
        stackbridge.dev/tenant: default
      name: public-95533105eb
      namespace: preprod
    spec:
      interval: 10m0s
      url: https://charts.example.com
  stage: 20
- after:
  - HelmRepository/public-95533105eb
  digest: sha256:d4ff19f5c9aee62c89612236f291b34e1f90288bfd2061c6da6caf06c5ec39d4
  id: HelmChart/public-f4fea552b4
  kind: object
  spec:
    apiVersion: source.toolkit.fluxcd.io/v1
    kind: HelmChart
    metadata:
      annotations:
        kustomize.toolkit.fluxcd.io/substitute: disabled
        stackbridge.dev/digest: sha256:d4ff19f5c9aee62c89612236f291b34e1f90288bfd2061c6da6caf06c5ec39d4
      labels:
        app.kubernetes.io/managed-by: stackbridge
        stackbridge.dev/environment: preprod
        stackbridge.dev/stack: shop
        stackbridge.dev/tenant: default
      name: public-f4fea552b4
      namespace: preprod
    spec:
      chart: postgres
      interval: 10m0s
      sourceRef:
        kind: HelmRepository
        name: public-95533105eb
      valuesFiles:
      - values.yaml
      version: 16.2.1
  stage: 20
- after:
  - Namespace/preprod
  digest: sha256:5385f47798f80b2c4a3f3dc5e7a88afc1e496af205f0f99f7edacb1b6f0bb86d
  id: GitRepository/deploy-e6a318d2f6
  kind: object
  spec:
    apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata:
      annotations:
        kustomize.toolkit.fluxcd.io/substitute: disabled
        stackbridge.dev/digest: sha256:5385f47798f80b2c4a3f3dc5e7a88afc1e496af205f0f99f7edacb1b6f0bb86d
      labels:
        app.kubernetes.io/managed-by: stackbridge
        stackbridge.dev/environment: preprod
        stackbridge.dev/stack: shop
        stackbridge.dev/tenant: default
      name: deploy-e6a318d2f6
      namespace: preprod
    spec:
      interval: 10m0s
      ref:
        tag: v2.0.1
      url: https://git.example.com/shop/deploy
  stage: 20
- after:
  - Namespace/preprod
  digest: sha256:c7ddb4a11ec98f6dc1b612e6958b10bb7ccd526b469b87fa71f354aaa3dcbdf6
  id: OCIRepository/charts-63782ba811
  kind: object
  spec:
    apiVersion: source.toolkit.fluxcd.io/v1
    kind: OCIRepository
    metadata:
      annotations:
        kustomize.toolkit.fluxcd.io/substitute: disabled
        stackbridge.dev/digest: sha256:c7ddb4a11ec98f6dc1b612e6958b10bb7ccd526b469b87fa71f354aaa3dcbdf6
      labels:
        app.kubernetes.io/managed-by: stackbridge
        stackbridge.dev/environment: preprod
        stackbridge.dev/stack: shop
        stackbridge.dev/tenant: default
      name: charts-63782ba811
      namespace: preprod
    spec:
      interval: 10m0s
      layerSelector:
        mediaType: application/vnd.cncf.helm.chart.content.v1.tar+gzip
        operation: copy
      ref:
        tag: 1.4.0
      secretRef:
        name: login
      url: oci://registry.example.com/charts/service
  stage: 20
- after:
  - GitRepository/deploy-e6a318d2f6
  digest: sha256:fd2f2d1fb916590e2a3e4544c3f1b1c42cd1828a912b420257246c66375d4f80
  id: HelmChart/deploy-eb9ed0c433
  kind: object
  spec:
    apiVersion: source.toolkit.fluxcd.io/v1
    kind: HelmChart
    metadata:
      annotations:
        kustomize.toolkit.fluxcd.io/substitute: disabled
        stackbridge.dev/digest: sha256:fd2f2d1fb916590e2a3e4544c3f1b1c42cd1828a912b420257246c66375d4f80
      labels:
        app.kubernetes.io/managed-by: stackbridge
        stackbridge.dev/environment: preprod
        stackbridge.dev/stack: shop
        stackbridge.dev/tenant: default
      name: deploy-eb9ed0c433
      namespace: preprod
    spec:
      chart: ./charts/web
      interval: 10m0s
      reconcileStrategy: Revision
      sourceRef:
        kind: GitRepository
        name: deploy-e6a318d2f6
  stage: 20
- after:
  - OCIRepository/bundle-17caa2471e
  - Namespace/preprod
  - ServiceAccount/stackbridge
  - RoleBinding/stackbridge-deployer
  component: dashboards
  digest: sha256:8ccf3088a9f659fffc99714a2efcdf72a434e8fb7d67dc7d8941f14580296f3d
  id: Kustomization/dashboards
  identity: Kustomization
  kind: object
  spec:
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata:
      annotations:
        kustomize.toolkit.fluxcd.io/substitute: disabled
        stackbridge.dev/digest: sha256:8ccf3088a9f659fffc99714a2efcdf72a434e8fb7d67dc7d8941f14580296f3d
      labels:
        app.kubernetes.io/managed-by: stackbridge
        stackbridge.dev/component: dashboards
        stackbridge.dev/environment: preprod
        stackbridge.dev/stack: shop
        stackbridge.dev/tenant: default
      name: dashboards
      namespace: preprod
    spec:
      deletionPolicy: WaitForTermination
      interval: 10m0s
      patches:
      - patch: |
          $patch: delete
          apiVersion: v1
          kind: Namespace
          metadata:
            name: any
        target:
          group: ^$
          kind: Namespace
          version: v1
      prune: true
      retryInterval: 15s
      serviceAccountName: stackbridge
      sourceRef:
        kind: OCIRepository
        name: bundle-17caa2471e
      targetNamespace: preprod
      timeout: 5m0s
      wait: true
  stage: 30
- after:
  - HelmChart/public-f4fea552b4
  - Namespace/preprod
  - ServiceAccount/stackbridge
  - RoleBinding/stackbridge-deployer
  claim: Helm release db
  component: db
  digest: sha256:e059992a98e1c16324e656a2952369bd8a4bf49c9c49a5d4011142f6f0e08c31
  id: HelmRelease/db
  identity: Helm release db of chart postgres
  kind: object
  retain: true
  spec:
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata:
      annotations:
        kustomize.toolkit.fluxcd.io/substitute: disabled
        stackbridge.dev/digest: sha256:e059992a98e1c16324e656a2952369bd8a4bf49c9c49a5d4011142f6f0e08c31
      labels:
        app.kubernetes.io/managed-by: stackbridge
        stackbridge.dev/component: db
        stackbridge.dev/environment: preprod
        stackbridge.dev/stack: shop
        stackbridge.dev/tenant: default
      name: db
      namespace: preprod
    spec:
      chartRef:
        kind: HelmChart
        name: public-f4fea552b4
      commonMetadata:
        annotations:
          stackbridge.dev/chart: public-f4fea552b4
      install:
        strategy:
          name: RemediateOnFailure
      interval: 10m0s
      releaseName: db
      serviceAccountName: stackbridge
      timeout: 5m0s
      upgrade:
        strategy:
          name: RemediateOnFailure
  stage: 30
- after:
  - GitRepository/deploy-e6a318d2f6
  - HelmRelease/db
  - Namespace/preprod
  - ServiceAccount/stackbridge
  - RoleBinding/stackbridge-deployer
  component: migrate
  digest: sha256:314a83369d561a59b4dd98476b4e8387bb3d91bd51f0bb4f84acc462372b2a15
  id: Kustomization/migrate
  identity: Kustomization
  kind: object
  spec:
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata:
      annotations:
        kustomize.toolkit.fluxcd.io/substitute: disabled
        stackbridge.dev/digest: sha256:314a83369d561a59b4dd98476b4e8387bb3d91bd51f0bb4f84acc462372b2a15
      labels:
        app.kubernetes.io/managed-by: stackbridge
        stackbridge.dev/component: migrate
        stackbridge.dev/environment: preprod
        stackbridge.dev/stack: shop
        stackbridge.dev/tenant: default
      name: migrate
      namespace: preprod
    spec:
      deletionPolicy: WaitForTermination
      interval: 10m0s
      patches:
      - patch: '[{"op":"add","path":"/spec/backoffLimit","value":0}]'
        target:
          kind: Job
      - patch: |
          $patch: delete
          apiVersion: v1
          kind: Namespace
          metadata:
            name: any
        target:
          group: ^$
          kind: Namespace
          version: v1
      path: ./migrate
      prune: true
      retryInterval: 15s
      serviceAccountName: stackbridge
      sourceRef:
        kind: GitRepository
        name: deploy-e6a318d2f6
      targetNamespace: preprod
      timeout: 2m0s
      wait: true
  stage: 30
  timeout: 120000000000
- after:
  - OCIRepository/charts-63782ba811
  - Kustomization/migrate
  - Namespace/preprod
  - ServiceAccount/stackbridge
  - RoleBinding/stackbridge-deployer
  claim: Helm release api
  component: api
  digest: sha256:c99a56a97aa742fc2248b1d22487be1fdaa5584d9a737244a6603da04c0e2dc7
  id: HelmRelease/api
  identity: Helm release api of chart service
  kind: object
  spec:
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata:
      annotations:
        kustomize.toolkit.fluxcd.io/substitute: disabled
        stackbridge.dev/digest: sha256:c99a56a97aa742fc2248b1d22487be1fdaa5584d9a737244a6603da04c0e2dc7
      labels:
        app.kubernetes.io/managed-by: stackbridge
        stackbridge.dev/component: api
        stackbridge.dev/environment: preprod
        stackbridge.dev/stack: shop
        stackbridge.dev/tenant: default
      name: api
      namespace: preprod
    spec:
      chartRef:
        kind: OCIRepository
        name: charts-63782ba811
      install:
        strategy:
          name: RemediateOnFailure
      interval: 10m0s
      releaseName: api
      serviceAccountName: stackbridge
      timeout: 5m0s
      upgrade:
        strategy:
          name: RemediateOnFailure
      values:
        answer: "yes"
        big: 9007199254740993
        code: "004"
        memory: null
        shell: ${X}
  stage: 30
- after:
  - HelmChart/deploy-eb9ed0c433
  - HelmRelease/api
  - Namespace/preprod
  - ServiceAccount/stackbridge
  - RoleBinding/stackbridge-deployer
  claim: Helm release storefront
  component: web
  digest: sha256:35e68f7ea53f7f9f081711eade8b6c8a75f328a34abbd118f281968b9f1edbd9
  id: HelmRelease/web
  identity: Helm release storefront of chart web
  kind: object
  spec:
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata:
      annotations:
        kustomize.toolkit.fluxcd.io/substitute: disabled
        stackbridge.dev/digest: sha256:35e68f7ea53f7f9f081711eade8b6c8a75f328a34abbd118f281968b9f1edbd9
      labels:
        app.kubernetes.io/managed-by: stackbridge
        stackbridge.dev/component: web
        stackbridge.dev/environment: preprod
        stackbridge.dev/stack: shop
        stackbridge.dev/tenant: default
      name: web
      namespace: preprod
    spec:
      chartRef:
        kind: HelmChart
        name: deploy-eb9ed0c433
      commonMetadata:
        annotations:
          owner: web
          stackbridge.dev/chart: deploy-eb9ed0c433
      install:
        strategy:
          name: RemediateOnFailure
      interval: 1h0m0s
      releaseName: storefront
      serviceAccountName: stackbridge
      timeout: 5m0s
      upgrade:
        strategy:
          name: RetryOnFailure
  stage: 30
