# Generated from pkg/api/v1alpha1 by make generate. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusters.stackbridge.dev
spec:
  group: stackbridge.dev
  names:
    categories:
    - stackbridge
    kind: Cluster
    listKind: ClusterList
    plural: clusters
    singular: cluster
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.fluxVersion
      name: Flux
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Cluster is a Kubernetes cluster that runs Flux. It belongs to
          no tenant.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: ClusterSpec says how a cluster is reached, and who may do
              what there.
            properties:
              artifactCA:
                description: ArtifactCA holds the PEM certificates that Flux trusts
                  at ArtifactURL, if that has none from a public authority.
                nullable: true
                type: string
              artifactURL:
                description: ArtifactURL is where this cluster's Flux reaches stackbridge,
                  to pull the objects of manifests and springConfig components. For
                  the Cluster "local" it defaults to the server's setting.
                nullable: true
                type: string
              aws:
                description: AWS allows aws components.
                nullable: true
                properties:
                  accountId:
                    description: AccountID has 12 digits, and needs quotes.
                    nullable: true
                    type: string
                  grants:
                    description: Grants let tenants name resources that are not their
                      own.
                    items:
                      description: AWSGrant lets tenants name resources in statements,
                        subscriptions and images.
                      nullable: true
                      properties:
                        arnPrefixes:
                          description: ARNPrefixes are what the ARNs start with. "*"
                            is every resource.
                          items:
                            nullable: true
                            type: string
                          nullable: true
                          type: array
                        tenants:
                          description: Tenants get the grant. "*" is all of them.
                          items:
                            nullable: true
                            type: string
                          nullable: true
                          type: array
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    nullable: true
                    type: array
                  keepSecretsIn:
                    description: 'KeepSecretsIn is where "stackbridge secret set"
                      writes: "ssm", the default, or "kubernetes".'
                    nullable: true
                    type: string
                  oidcProvider:
                    description: OIDCProvider is the cluster's issuer, with or without
                      https://. A role needs it. It defaults to the server's.
                    nullable: true
                    type: string
                  permissionsBoundary:
                    description: PermissionsBoundary is the ARN of a policy that every
                      role gets as its boundary.
                    nullable: true
                    type: string
                  prefix:
                    description: Prefix starts every name and parameter path. It defaults
                      to "stackbridge". Installations that share an account need one
                      each.
                    nullable: true
                    type: string
                  region:
                    nullable: true
                    type: string
                  roleArn:
                    description: RoleARN is a role that the server assumes to act
                      in the account.
                    nullable: true
                    type: string
                  secretStore:
                    description: SecretStore is the ClusterSecretStore that reads
                      the account's Parameter Store. It defaults to "ssm".
                    nullable: true
                    type: string
                  tenants:
                    description: Tenants may use the account. "*" is all of them.
                    items:
                      nullable: true
                      type: string
                    nullable: true
                    type: array
                type: object
                x-kubernetes-preserve-unknown-fields: true
              clusterDomain:
                description: ClusterDomain ends the names of Services. It defaults
                  to "cluster.local".
                nullable: true
                type: string
              configServers:
                description: ConfigServers says which config servers each tenant may
                  name. Without it, none.
                items:
                  description: ConfigServerGrant lets tenants have stackbridge ask
                    config servers.
                  nullable: true
                  properties:
                    tenants:
                      description: Tenants get the grant. "*" is all of them.
                      items:
                        nullable: true
                        type: string
                      nullable: true
                      type: array
                    urls:
                      description: URLs are the servers, each with its scheme. A path
                        covers all below it.
                      items:
                        nullable: true
                        type: string
                      nullable: true
                      type: array
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                nullable: true
                type: array
              git:
                description: Git delivers through a branch. Without it, objects are
                  applied directly.
                nullable: true
                properties:
                  branch:
                    description: Branch defaults to cluster-NAME.
                    nullable: true
                    type: string
                  path:
                    description: Path is the only folder that is written. It defaults
                      to ./stackbridge.
                    nullable: true
                    type: string
                  secretRef:
                    description: SecretRef names a Secret in the server's namespace,
                      with Flux's key names, that may push.
                    nullable: true
                    properties:
                      name:
                        nullable: true
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  serviceAccountName:
                    description: ServiceAccountName is the account, in SourceRef's
                      namespace, that Flux applies the branch with. It is needed where
                      Flux has a --default-service-account.
                    nullable: true
                    type: string
                  sourceRef:
                    description: SourceRef is the cluster's GitRepository that reads
                      this branch. It defaults to flux-system in flux-system.
                    nullable: true
                    properties:
                      name:
                        nullable: true
                        type: string
                      namespace:
                        nullable: true
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  url:
                    description: URL starts with ssh://, https:// or http://.
                    nullable: true
                    type: string
                type: object
                x-kubernetes-preserve-unknown-fields: true
              kubeconfigSecretRef:
                description: KubeconfigSecretRef names a Secret in the server's namespace,
                  whose key "value" or "value.yaml" is a kubeconfig. Without it, this
                  is the server's own cluster.
                nullable: true
                properties:
                  name:
                    nullable: true
                    type: string
                type: object
                x-kubernetes-preserve-unknown-fields: true
              maxInFlightPerTenant:
                description: MaxInFlightPerTenant caps the unfinished releases of
                  each tenant, because each holds one of Flux's workers. Further ones
                  wait for their turn. 0 is no cap.
                nullable: true
                type: integer
              namespace:
                description: Namespace is merged over that of each environment.
                nullable: true
                properties:
                  annotations:
                    description: Annotations is a map of strings.
                    nullable: true
                    x-kubernetes-preserve-unknown-fields: true
                  labels:
                    description: Labels is a map of strings.
                    nullable: true
                    x-kubernetes-preserve-unknown-fields: true
                  limits:
                    description: Limits is a LimitRange's spec.limits.
                    nullable: true
                    x-kubernetes-preserve-unknown-fields: true
                  quota:
                    description: Quota is a ResourceQuota's spec.hard.
                    nullable: true
                    x-kubernetes-preserve-unknown-fields: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
              namespaceRole:
                description: NamespaceRole is the ClusterRole that Flux gets in each
                  environment's namespace. It defaults to "stackbridge-deployer".
                nullable: true
                type: string
              parameters:
                additionalProperties:
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                description: Parameters are free values, read as cluster.params.
                nullable: true
                type: object
              privilegedTenants:
                description: 'PrivilegedTenants may use access: cluster, a source''s
                  provider and any Pod Security level. "*" is all of them.'
                items:
                  nullable: true
                  type: string
                nullable: true
                type: array
              prometheus:
                description: Prometheus allows metric checks.
                nullable: true
                properties:
                  namespaceLabel:
                    description: NamespaceLabel is the label that holds the namespace
                      of a series. It defaults to "namespace".
                    nullable: true
                    type: string
                  secretRef:
                    description: SecretRef names a Secret in the server's namespace.
                      Its keys are username and password or bearerToken, ca.crt, tls.crt
                      and tls.key.
                    nullable: true
                    properties:
                      name:
                        nullable: true
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  unconfinedTenants:
                    description: UnconfinedTenants may query every series, as privileged
                      tenants may. "*" is all of them. The queries of others read
                      only the series of their environment's namespace.
                    items:
                      nullable: true
                      type: string
                    nullable: true
                    type: array
                  url:
                    description: URL is where stackbridge reaches it, without /api/v1.
                    nullable: true
                    type: string
                type: object
                x-kubernetes-preserve-unknown-fields: true
              secrets:
                description: Secrets says which secrets of others each tenant may
                  read. Without it, none.
                items:
                  description: SecretGrant lets tenants read secrets that are not
                    their own.
                  nullable: true
                  properties:
                    keyPrefixes:
                      description: 'KeyPrefixes are folders: /shop covers /shop/db,
                        and not /shopping. "*" is every key.'
                      items:
                        nullable: true
                        type: string
                      nullable: true
                      type: array
                    namespaces:
                      description: Namespaces are those whose Secrets they may copy.
                      items:
                        nullable: true
                        type: string
                      nullable: true
                      type: array
                    stores:
                      description: Stores are the ClusterSecretStores in which they
                        may read below KeyPrefixes.
                      items:
                        nullable: true
                        type: string
                      nullable: true
                      type: array
                    tenants:
                      description: Tenants get the grant. "*" is all of them.
                      items:
                        nullable: true
                        type: string
                      nullable: true
                      type: array
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                nullable: true
                type: array
              shard:
                description: Shard is the sharding.fluxcd.io/key of the Flux objects
                  of each tenant that Shards does not list. Without it they have none,
                  and go to Flux's main controllers.
                nullable: true
                type: string
              shards:
                description: Shards gives tenants other shards, or a choice. The first
                  entry that lists a tenant holds.
                items:
                  description: ShardGrant lists the shards of Flux on which some tenants'
                    environments run.
                  nullable: true
                  properties:
                    names:
                      description: Names starts with the default. The empty name stands
                        for Flux's main controllers.
                      items:
                        nullable: true
                        type: string
                      nullable: true
                      type: array
                    tenants:
                      description: Tenants holds names, or "*" for all.
                      items:
                        nullable: true
                        type: string
                      nullable: true
                      type: array
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                nullable: true
                type: array
              tenants:
                description: Tenants may deploy here. "*" is all of them.
                items:
                  nullable: true
                  type: string
                nullable: true
                type: array
            type: object
            x-kubernetes-map-type: atomic
            x-kubernetes-preserve-unknown-fields: true
          status:
            default:
              observedGeneration: -1
            description: ResourceStatus is where a custom resource stands.
            properties:
              conditions:
                description: Conditions has Ready, and while that is false, Reconciling
                  or Stalled.
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      type: string
                    observedGeneration:
                      format: int64
                      type: integer
                    reason:
                      type: string
                    status:
                      type: string
                    type:
                      type: string
                  type: object
                type: array
              fluxVersion:
                description: FluxVersion is the version of Flux on a Cluster.
                type: string
              health:
                description: Health says whether an Environment's workloads are running
                  now.
                type: string
              holds:
                description: Holds say who keeps an Environment suspended, and why.
                items:
                  type: string
                type: array
              lastHandledAllowReplace:
                description: LastHandledAllowReplace is the value of the annotation
                  stackbridge.dev/allow-replace that is used up.
                type: string
              lastHandledTakeOver:
                description: LastHandledTakeOver is the value of the annotation stackbridge.dev/take-over
                  that is used up.
                type: string
              namespace:
                description: Namespace is where an Environment runs.
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation that this status
                  speaks of.
                format: int64
                type: integer
              overrideCount:
                description: OverrideCount is how many of those there are.
                format: int64
                type: integer
              overrides:
                description: Overrides are the values from set, promote and rollout
                  that win over an Environment's spec.
                items:
                  description: ResourceOverride is an override, as a custom resource's
                    status shows it.
                  properties:
                    at:
                      description: At is when they did.
                      format: date-time
                      type: string
                    by:
                      description: By is who gave the value.
                      type: string
                    cause:
                      description: Cause is set, promote or rollout.
                      type: string
                    covers:
                      description: Covers is the promoted value that an unset returns
                        to.
                      type: string
                    field:
                      description: Field is its path below spec, such as parameters.apiTag.
                      type: string
                    value:
                      description: Value is JSON, with secrets masked. A long one
                        is cut short.
                      type: string
                  type: object
                type: array
              promotion:
                description: Promotion says what comes next from the source of an
                  Environment that has promoteFrom, or what blocks it.
                type: string
              revision:
                description: Revision is an Environment's newest revision.
                format: int64
                type: integer
              setAside:
                description: SetAside names the fields that a rollback has undone,
                  and that an Environment's revisions leave out.
                items:
                  type: string
                type: array
              stackVersion:
                description: StackVersion is a Stack's newest version, or the one
                  in an Environment's newest revision.
                format: int64
                type: integer
              urls:
                description: URLs are those of an Environment's Ingresses and HTTPRoutes.
                items:
                  type: string
                type: array
            type: object
        required:
        - spec
        type: object
        x-kubernetes-preserve-unknown-fields: true
    served: true
    storage: true
    subresources:
      status: {}
