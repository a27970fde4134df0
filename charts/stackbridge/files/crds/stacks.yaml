# Generated from pkg/api/v1alpha1 by make generate. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: stacks.stackbridge.dev
spec:
  group: stackbridge.dev
  names:
    categories:
    - stackbridge
    kind: Stack
    listKind: StackList
    plural: stacks
    singular: stack
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.stackVersion
      name: Version
      type: integer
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
        description: Stack describes an application once, for any number of environments.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: StackSpec is the content of one version of a Stack.
            properties:
              components:
                additionalProperties:
                  description: Component is one part of an application. Once merged,
                    it has exactly one of Helm, Kustomize, Manifests, SpringConfig,
                    Secret, AWS and Check.
                  nullable: true
                  properties:
                    aws:
                      description: AWS is one CloudFormation stack in the Cluster's
                        account. Its outputs are roleArn, and the name and arn of
                        each resource, as in buckets.files.name. A queue has a url
                        too.
                      nullable: true
                      properties:
                        buckets:
                          additionalProperties:
                            description: AWSBucket is a bucket that can be reached
                              only over TLS.
                            nullable: true
                            properties:
                              deletionPolicy:
                                description: DeletionPolicy is "retain", the default,
                                  or "delete". Only an empty bucket can be deleted.
                                nullable: true
                                type: string
                              expireAfterDays:
                                description: ExpireAfterDays deletes objects of that
                                  age.
                                nullable: true
                                x-kubernetes-preserve-unknown-fields: true
                              key:
                                description: Key names one of the component's keys.
                                  Without it, S3 uses its own.
                                nullable: true
                                type: string
                              versioning:
                                description: Versioning keeps what is overwritten
                                  or deleted.
                                nullable: true
                                x-kubernetes-preserve-unknown-fields: true
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          description: Buckets are private, encrypted S3 buckets.
                          nullable: true
                          type: object
                        functions:
                          additionalProperties:
                            description: AWSFunction runs a container image, with
                              a role of its own.
                            nullable: true
                            properties:
                              architecture:
                                description: Architecture is "x86_64", the default,
                                  or "arm64".
                                nullable: true
                                type: string
                              env:
                                additionalProperties:
                                  nullable: true
                                  type: string
                                description: Env holds environment variables. They
                                  are no place for secrets.
                                nullable: true
                                type: object
                              image:
                                description: Image is in an ECR repository of the
                                  Cluster's region that is the tenant's own or granted
                                  to it.
                                nullable: true
                                type: string
                              memoryMB:
                                description: MemoryMB defaults to 128.
                                nullable: true
                                x-kubernetes-preserve-unknown-fields: true
                              queues:
                                description: Queues names those of the component's
                                  queues whose messages the function handles.
                                items:
                                  nullable: true
                                  type: string
                                nullable: true
                                type: array
                              statements:
                                additionalProperties:
                                  description: AWSStatement allows actions on resources.
                                  nullable: true
                                  properties:
                                    actions:
                                      description: Actions are IAM's, as in s3:GetObject
                                        or s3:Get*.
                                      items:
                                        nullable: true
                                        type: string
                                      nullable: true
                                      type: array
                                    resources:
                                      description: Resources are ARNs that are the
                                        tenant's own or granted to it. They may have
                                        wildcards.
                                      items:
                                        nullable: true
                                        type: string
                                      nullable: true
                                      type: array
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                description: Statements say what it may do besides
                                  reading its queues and writing its log.
                                nullable: true
                                type: object
                              timeoutSeconds:
                                description: TimeoutSeconds defaults to 30.
                                nullable: true
                                x-kubernetes-preserve-unknown-fields: true
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          description: Functions are Lambda functions.
                          nullable: true
                          type: object
                        keys:
                          additionalProperties:
                            description: AWSKey is a symmetric key that is rotated
                              yearly. Its outputs are those of its alias.
                            nullable: true
                            properties:
                              deletionPolicy:
                                description: DeletionPolicy is "retain", the default,
                                  or "delete".
                                nullable: true
                                type: string
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          description: Keys are KMS keys.
                          nullable: true
                          type: object
                        queues:
                          additionalProperties:
                            description: AWSQueue is a standard queue.
                            nullable: true
                            properties:
                              deadLetterAfter:
                                description: DeadLetterAfter moves a message to a
                                  second queue once it has been received that often.
                                nullable: true
                                x-kubernetes-preserve-unknown-fields: true
                              deletionPolicy:
                                description: DeletionPolicy is "retain", the default,
                                  or "delete". It covers the dead letters too.
                                nullable: true
                                type: string
                              key:
                                description: Key names one of the component's keys.
                                  Without it, SQS uses its own.
                                nullable: true
                                type: string
                              subscriptions:
                                additionalProperties:
                                  description: AWSSubscription sends a topic's messages
                                    to a queue.
                                  nullable: true
                                  properties:
                                    rawMessageDelivery:
                                      description: RawMessageDelivery leaves out SNS's
                                        envelope.
                                      nullable: true
                                      x-kubernetes-preserve-unknown-fields: true
                                    topic:
                                      description: Topic is one of the component's
                                        topics, or the ARN of one that is the tenant's
                                        own or granted to it.
                                      nullable: true
                                      type: string
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                description: Subscriptions fill the queue from topics.
                                nullable: true
                                type: object
                              visibilityTimeoutSeconds:
                                description: VisibilityTimeoutSeconds is how long
                                  a received message stays hidden. It defaults to
                                  30.
                                nullable: true
                                x-kubernetes-preserve-unknown-fields: true
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          description: Queues are encrypted SQS queues.
                          nullable: true
                          type: object
                        role:
                          description: Role lets Pods use these resources.
                          nullable: true
                          properties:
                            serviceAccounts:
                              description: ServiceAccounts are made in the environment's
                                namespace, and may assume the role.
                              items:
                                nullable: true
                                type: string
                              nullable: true
                              type: array
                            statements:
                              additionalProperties:
                                description: AWSStatement allows actions on resources.
                                nullable: true
                                properties:
                                  actions:
                                    description: Actions are IAM's, as in s3:GetObject
                                      or s3:Get*.
                                    items:
                                      nullable: true
                                      type: string
                                    nullable: true
                                    type: array
                                  resources:
                                    description: Resources are ARNs that are the tenant's
                                      own or granted to it. They may have wildcards.
                                    items:
                                      nullable: true
                                      type: string
                                    nullable: true
                                    type: array
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              description: Statements say what else it may do.
                              nullable: true
                              type: object
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        topics:
                          additionalProperties:
                            description: AWSTopic is a standard topic.
                            nullable: true
                            properties:
                              key:
                                description: Key names one of the component's keys.
                                  Without it, the topic is not encrypted.
                                nullable: true
                                type: string
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          description: Topics are SNS topics.
                          nullable: true
                          type: object
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    check:
                      description: Check is a test that is part of a revision's verdict.
                        It has exactly one of Job and Metric, and runs again when
                        something that it depends on has changed. Without dependsOn,
                        it depends on the other components.
                      nullable: true
                      properties:
                        job:
                          description: Job passes if its container exits with 0.
                          nullable: true
                          properties:
                            args:
                              description: Args is a list of strings that replaces
                                the image's arguments.
                              nullable: true
                              x-kubernetes-preserve-unknown-fields: true
                            command:
                              description: Command is a list of strings that replaces
                                the image's entrypoint.
                              nullable: true
                              x-kubernetes-preserve-unknown-fields: true
                            env:
                              description: Env is a map of strings, which become environment
                                variables.
                              nullable: true
                              x-kubernetes-preserve-unknown-fields: true
                            envFrom:
                              description: EnvFrom lists Secrets and ConfigMaps, as
                                a container's envFrom does.
                              nullable: true
                              x-kubernetes-preserve-unknown-fields: true
                            image:
                              description: Image is the container's image.
                              nullable: true
                              type: string
                            imagePullSecrets:
                              description: ImagePullSecrets lists Secrets by name,
                                as that of a Pod does.
                              nullable: true
                              x-kubernetes-preserve-unknown-fields: true
                            resources:
                              description: Resources has requests and limits, as a
                                container's resources do.
                              nullable: true
                              x-kubernetes-preserve-unknown-fields: true
                            serviceAccountName:
                              description: ServiceAccountName is the Pod's account.
                                Without it, the Pod has no token for the cluster.
                              nullable: true
                              type: string
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        metric:
                          description: Metric passes if a query to the Cluster's Prometheus
                            stays within its bounds.
                          nullable: true
                          properties:
                            for:
                              description: For is how long the answers must pass.
                                Without it, one answer is enough.
                              nullable: true
                              x-kubernetes-preserve-unknown-fields: true
                            max:
                              description: Max is the greatest number that passes.
                              nullable: true
                              x-kubernetes-preserve-unknown-fields: true
                            min:
                              description: Min is the least number that passes.
                              nullable: true
                              x-kubernetes-preserve-unknown-fields: true
                            query:
                              description: Query is PromQL that gives one number.
                              nullable: true
                              type: string
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    deletionPolicy:
                      description: DeletionPolicy is "delete", the default, or "retain".
                      nullable: true
                      type: string
                    dependsOn:
                      description: DependsOn names the components that must be Ready
                        before this one is released.
                      items:
                        nullable: true
                        type: string
                      nullable: true
                      type: array
                    enabled:
                      description: Enabled defaults to true. Order passes through
                        a disabled component.
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    extends:
                      description: Extends names the template that this component
                        is merged over.
                      nullable: true
                      type: string
                    helm:
                      description: Helm releases a chart.
                      nullable: true
                      properties:
                        chart:
                          description: Chart is the chart's name, or its path in Git.
                            It is appended to an OCI source's URL, and omitted where
                            that URL is the chart.
                          nullable: true
                          type: string
                        ref:
                          description: Ref replaces the source's whole ref.
                          nullable: true
                          properties:
                            branch:
                              nullable: true
                              type: string
                            commit:
                              nullable: true
                              type: string
                            digest:
                              nullable: true
                              type: string
                            semver:
                              nullable: true
                              type: string
                            tag:
                              nullable: true
                              type: string
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        release:
                          description: Release takes further fields of Flux's HelmRelease.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        releaseName:
                          description: ReleaseName defaults to the component's name.
                          nullable: true
                          type: string
                        source:
                          description: Source names one of the stack's sources.
                          nullable: true
                          type: string
                        values:
                          description: Values are the chart's values. A null drops
                            the chart's default.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        valuesFiles:
                          description: ValuesFiles lists files of the chart that replace
                            its values.yaml.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        version:
                          description: Version is a version or a range. Charts in
                            Git have none.
                          nullable: true
                          type: string
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    kustomize:
                      description: Kustomize applies a folder of manifests.
                      nullable: true
                      properties:
                        images:
                          additionalProperties:
                            description: Image is the replacement for a container
                              image.
                            nullable: true
                            properties:
                              digest:
                                nullable: true
                                type: string
                              newName:
                                nullable: true
                                type: string
                              newTag:
                                nullable: true
                                type: string
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          description: Images rewrites container images, by their
                            old name.
                          nullable: true
                          type: object
                        kustomization:
                          description: Kustomization takes further fields of Flux's
                            Kustomization.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        patches:
                          additionalProperties:
                            description: Patch changes objects after they are built.
                            nullable: true
                            properties:
                              patch:
                                description: Patch is a strategic merge patch, a list
                                  of JSON 6902 operations, or the text of either.
                                nullable: true
                                x-kubernetes-preserve-unknown-fields: true
                              target:
                                description: Target is a kustomize selector. A strategic
                                  merge patch needs none.
                                nullable: true
                                x-kubernetes-preserve-unknown-fields: true
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          description: Patches are applied in the order of their names.
                          nullable: true
                          type: object
                        path:
                          description: Path is the folder within the source. It defaults
                            to the root.
                          nullable: true
                          type: string
                        ref:
                          description: Ref replaces the source's whole ref.
                          nullable: true
                          properties:
                            branch:
                              nullable: true
                              type: string
                            commit:
                              nullable: true
                              type: string
                            digest:
                              nullable: true
                              type: string
                            semver:
                              nullable: true
                              type: string
                            tag:
                              nullable: true
                              type: string
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        source:
                          description: Source names one of the stack's git or oci
                            sources.
                          nullable: true
                          type: string
                        substitute:
                          description: Substitute is a map of strings that fill the
                            folder's ${variables}.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    manifests:
                      description: Manifests applies objects that are written in the
                        document.
                      nullable: true
                      properties:
                        kustomization:
                          description: Kustomization takes further fields of Flux's
                            Kustomization.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        objects:
                          additionalProperties:
                            nullable: true
                            x-kubernetes-preserve-unknown-fields: true
                          description: Objects are Kubernetes objects. Each one's
                            key is the default of its metadata.name.
                          nullable: true
                          type: object
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    outputs:
                      additionalProperties:
                        nullable: true
                        x-kubernetes-preserve-unknown-fields: true
                      description: Outputs are values for other components, read as
                        components.NAME.outputs.
                      nullable: true
                      type: object
                    secret:
                      description: Secret makes a Kubernetes Secret in the environment's
                        namespace. It has exactly one of CopyFrom, Generate and External.
                        Its output is name.
                      nullable: true
                      properties:
                        copyFrom:
                          description: CopyFrom copies a Secret from a namespace that
                            the Cluster grants, and keeps the copy in step.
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
                        external:
                          description: External takes the values from a store.
                          nullable: true
                          properties:
                            data:
                              additionalProperties:
                                description: ExternalValue is one value in a store.
                                nullable: true
                                properties:
                                  key:
                                    description: Key is its name there. It defaults
                                      to the key in the Secret.
                                    nullable: true
                                    type: string
                                  property:
                                    description: Property picks a field of a value
                                      that is JSON. It needs a Store.
                                    nullable: true
                                    type: string
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              description: Data says where each key of the Secret
                                comes from.
                              nullable: true
                              type: object
                            refreshInterval:
                              description: RefreshInterval is how often the store
                                is read. It defaults to 1h.
                              nullable: true
                              x-kubernetes-preserve-unknown-fields: true
                            store:
                              description: Store names a ClusterSecretStore that the
                                Cluster grants. Without it, the values are those that
                                "stackbridge secret set" keeps for the environment.
                              nullable: true
                              type: string
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        generate:
                          additionalProperties:
                            description: GeneratedValue is a random string of letters
                              and digits.
                            nullable: true
                            properties:
                              length:
                                description: Length defaults to 32. It does not change
                                  a value that has been made.
                                nullable: true
                                x-kubernetes-preserve-unknown-fields: true
                              version:
                                description: Version defaults to 1. Raising it makes
                                  a new value, and lowering it does nothing.
                                nullable: true
                                x-kubernetes-preserve-unknown-fields: true
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          description: Generate makes a random value for each key,
                            once.
                          nullable: true
                          type: object
                        name:
                          description: Name defaults to the component's.
                          nullable: true
                          type: string
                        type:
                          description: Type defaults to Opaque. A copy has its original's.
                          nullable: true
                          type: string
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    services:
                      description: Services lists the names of its Services. Where
                        it is borrowed, each gets an alias.
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    springConfig:
                      description: SpringConfig applies the objects that a Spring
                        Cloud Config server has for a list of applications.
                      nullable: true
                      properties:
                        appList:
                          description: AppList is the property of Application that
                            lists the applications. Without it, there is only Application.
                          nullable: true
                          type: string
                        application:
                          description: Application defaults to the stack's name.
                          nullable: true
                          type: string
                        file:
                          description: File is the template of each application's
                            objects. It defaults to deployment.yaml.
                          nullable: true
                          type: string
                        insecure:
                          description: Insecure allows HTTP, and does not check the
                            server's certificate.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        interval:
                          description: Interval is how often the server is asked,
                            by default 1m. 0 is once, and at each refresh.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        keys:
                          description: Keys changes the names of that Secret's keys.
                          nullable: true
                          properties:
                            ca:
                              description: CA, by default "ca.pem", is a further authority
                                to trust.
                              nullable: true
                              type: string
                            cert:
                              description: Cert, by default "cert.pem", is a client
                                certificate.
                              nullable: true
                              type: string
                            configToken:
                              description: ConfigToken, by default "configToken",
                                is sent as X-Config-Token, for a backend such as Vault.
                              nullable: true
                              type: string
                            key:
                              description: Key, by default "cert.key", is its private
                                key.
                              nullable: true
                              type: string
                            password:
                              description: Password defaults to "password".
                              nullable: true
                              type: string
                            token:
                              description: Token, by default "token", is a bearer
                                token. It wins over a password.
                              nullable: true
                              type: string
                            username:
                              description: Username defaults to "username".
                              nullable: true
                              type: string
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        kustomization:
                          description: Kustomization takes further fields of each
                            application's Flux Kustomization.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        label:
                          description: Label is a branch, tag or commit. It defaults
                            to the server's choice.
                          nullable: true
                          type: string
                        profiles:
                          description: Profiles is a list of names. It defaults to
                            [default].
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        secretRef:
                          description: SecretRef names a secret component, or a Secret
                            in the environment's namespace, with credentials.
                          nullable: true
                          type: string
                        server:
                          description: Server is a URL that the Cluster grants. A
                            bare host:port means HTTPS, or HTTP if Insecure is set.
                          nullable: true
                          type: string
                        trustStore:
                          description: TrustStore names a Secret in the same way.
                            Its certificates replace the system's authorities.
                          nullable: true
                          type: string
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    targetNamespace:
                      description: 'TargetNamespace deploys into another namespace.
                        It needs access: cluster.'
                      nullable: true
                      type: string
                    timeout:
                      description: Timeout limits the time from this component's release
                        to its readiness.
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    vars:
                      additionalProperties:
                        nullable: true
                        x-kubernetes-preserve-unknown-fields: true
                      description: Vars are free values, read as self.vars.
                      nullable: true
                      type: object
                    wait:
                      description: Wait defaults to true. With false, Ready is Flux's
                        word alone, whatever the component's workloads and Jobs do.
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                description: Components are the parts of the application.
                nullable: true
                type: object
              namespace:
                description: Namespace shapes the namespace of each environment.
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
              notSecret:
                description: NotSecret lists keys whose values only look like secrets,
                  such as "csrfToken" or "csrf.token". Those values are shown to viewers,
                  committed to Git and taken from config servers.
                items:
                  nullable: true
                  type: string
                nullable: true
                type: array
              parameters:
                additionalProperties:
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                description: Parameters holds a JSON Schema for each input. One without
                  a default is required.
                nullable: true
                type: object
              sources:
                additionalProperties:
                  description: Source is a place that charts or overlays come from.
                    It has exactly one field.
                  nullable: true
                  properties:
                    git:
                      description: GitSource is a Git repository.
                      nullable: true
                      properties:
                        ref:
                          description: Ref picks a revision of a source. Git takes
                            branch, tag, semver or commit (which may name its branch
                            too); OCI takes tag, semver or digest.
                          nullable: true
                          properties:
                            branch:
                              nullable: true
                              type: string
                            commit:
                              nullable: true
                              type: string
                            digest:
                              nullable: true
                              type: string
                            semver:
                              nullable: true
                              type: string
                            tag:
                              nullable: true
                              type: string
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        secretRef:
                          description: SecretRef names a Kubernetes Secret.
                          nullable: true
                          properties:
                            name:
                              nullable: true
                              type: string
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        spec:
                          description: Spec takes further fields of Flux's GitRepository.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        url:
                          description: URL starts with https://, http:// or ssh://.
                          nullable: true
                          type: string
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    helmRepository:
                      description: HelmRepositorySource is a Helm repository.
                      nullable: true
                      properties:
                        insecure:
                          description: Insecure allows plain HTTP to an oci:// URL.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        secretRef:
                          description: SecretRef names a Kubernetes Secret.
                          nullable: true
                          properties:
                            name:
                              nullable: true
                              type: string
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        spec:
                          description: Spec takes further fields of Flux's HelmRepository.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        url:
                          description: URL starts with https://, http:// or oci://.
                          nullable: true
                          type: string
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    oci:
                      description: OCISource is a repository, or a folder of repositories,
                        in an OCI registry.
                      nullable: true
                      properties:
                        insecure:
                          description: Insecure allows plain HTTP.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        ref:
                          description: Ref picks a revision of a source. Git takes
                            branch, tag, semver or commit (which may name its branch
                            too); OCI takes tag, semver or digest.
                          nullable: true
                          properties:
                            branch:
                              nullable: true
                              type: string
                            commit:
                              nullable: true
                              type: string
                            digest:
                              nullable: true
                              type: string
                            semver:
                              nullable: true
                              type: string
                            tag:
                              nullable: true
                              type: string
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        secretRef:
                          description: SecretRef names a Kubernetes Secret.
                          nullable: true
                          properties:
                            name:
                              nullable: true
                              type: string
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        spec:
                          description: Spec takes further fields of Flux's OCIRepository.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        url:
                          description: URL starts with oci://.
                          nullable: true
                          type: string
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                description: Sources are the places that charts and overlays come
                  from.
                nullable: true
                type: object
              templates:
                additionalProperties:
                  description: Component is one part of an application. Once merged,
                    it has exactly one of Helm, Kustomize, Manifests, SpringConfig,
                    Secret, AWS and Check.
                  nullable: true
                  properties:
                    aws:
                      description: AWS is one CloudFormation stack in the Cluster's
                        account. Its outputs are roleArn, and the name and arn of
                        each resource, as in buckets.files.name. A queue has a url
                        too.
                      nullable: true
                      properties:
                        buckets:
                          additionalProperties:
                            description: AWSBucket is a bucket that can be reached
                              only over TLS.
                            nullable: true
                            properties:
                              deletionPolicy:
                                description: DeletionPolicy is "retain", the default,
                                  or "delete". Only an empty bucket can be deleted.
                                nullable: true
                                type: string
                              expireAfterDays:
                                description: ExpireAfterDays deletes objects of that
                                  age.
                                nullable: true
                                x-kubernetes-preserve-unknown-fields: true
                              key:
                                description: Key names one of the component's keys.
                                  Without it, S3 uses its own.
                                nullable: true
                                type: string
                              versioning:
                                description: Versioning keeps what is overwritten
                                  or deleted.
                                nullable: true
                                x-kubernetes-preserve-unknown-fields: true
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          description: Buckets are private, encrypted S3 buckets.
                          nullable: true
                          type: object
                        functions:
                          additionalProperties:
                            description: AWSFunction runs a container image, with
                              a role of its own.
                            nullable: true
                            properties:
                              architecture:
                                description: Architecture is "x86_64", the default,
                                  or "arm64".
                                nullable: true
                                type: string
                              env:
                                additionalProperties:
                                  nullable: true
                                  type: string
                                description: Env holds environment variables. They
                                  are no place for secrets.
                                nullable: true
                                type: object
                              image:
                                description: Image is in an ECR repository of the
                                  Cluster's region that is the tenant's own or granted
                                  to it.
                                nullable: true
                                type: string
                              memoryMB:
                                description: MemoryMB defaults to 128.
                                nullable: true
                                x-kubernetes-preserve-unknown-fields: true
                              queues:
                                description: Queues names those of the component's
                                  queues whose messages the function handles.
                                items:
                                  nullable: true
                                  type: string
                                nullable: true
                                type: array
                              statements:
                                additionalProperties:
                                  description: AWSStatement allows actions on resources.
                                  nullable: true
                                  properties:
                                    actions:
                                      description: Actions are IAM's, as in s3:GetObject
                                        or s3:Get*.
                                      items:
                                        nullable: true
                                        type: string
                                      nullable: true
                                      type: array
                                    resources:
                                      description: Resources are ARNs that are the
                                        tenant's own or granted to it. They may have
                                        wildcards.
                                      items:
                                        nullable: true
                                        type: string
                                      nullable: true
                                      type: array
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                description: Statements say what it may do besides
                                  reading its queues and writing its log.
                                nullable: true
                                type: object
                              timeoutSeconds:
                                description: TimeoutSeconds defaults to 30.
                                nullable: true
                                x-kubernetes-preserve-unknown-fields: true
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          description: Functions are Lambda functions.
                          nullable: true
                          type: object
                        keys:
                          additionalProperties:
                            description: AWSKey is a symmetric key that is rotated
                              yearly. Its outputs are those of its alias.
                            nullable: true
                            properties:
                              deletionPolicy:
                                description: DeletionPolicy is "retain", the default,
                                  or "delete".
                                nullable: true
                                type: string
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          description: Keys are KMS keys.
                          nullable: true
                          type: object
                        queues:
                          additionalProperties:
                            description: AWSQueue is a standard queue.
                            nullable: true
                            properties:
                              deadLetterAfter:
                                description: DeadLetterAfter moves a message to a
                                  second queue once it has been received that often.
                                nullable: true
                                x-kubernetes-preserve-unknown-fields: true
                              deletionPolicy:
                                description: DeletionPolicy is "retain", the default,
                                  or "delete". It covers the dead letters too.
                                nullable: true
                                type: string
                              key:
                                description: Key names one of the component's keys.
                                  Without it, SQS uses its own.
                                nullable: true
                                type: string
                              subscriptions:
                                additionalProperties:
                                  description: AWSSubscription sends a topic's messages
                                    to a queue.
                                  nullable: true
                                  properties:
                                    rawMessageDelivery:
                                      description: RawMessageDelivery leaves out SNS's
                                        envelope.
                                      nullable: true
                                      x-kubernetes-preserve-unknown-fields: true
                                    topic:
                                      description: Topic is one of the component's
                                        topics, or the ARN of one that is the tenant's
                                        own or granted to it.
                                      nullable: true
                                      type: string
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                description: Subscriptions fill the queue from topics.
                                nullable: true
                                type: object
                              visibilityTimeoutSeconds:
                                description: VisibilityTimeoutSeconds is how long
                                  a received message stays hidden. It defaults to
                                  30.
                                nullable: true
                                x-kubernetes-preserve-unknown-fields: true
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          description: Queues are encrypted SQS queues.
                          nullable: true
                          type: object
                        role:
                          description: Role lets Pods use these resources.
                          nullable: true
                          properties:
                            serviceAccounts:
                              description: ServiceAccounts are made in the environment's
                                namespace, and may assume the role.
                              items:
                                nullable: true
                                type: string
                              nullable: true
                              type: array
                            statements:
                              additionalProperties:
                                description: AWSStatement allows actions on resources.
                                nullable: true
                                properties:
                                  actions:
                                    description: Actions are IAM's, as in s3:GetObject
                                      or s3:Get*.
                                    items:
                                      nullable: true
                                      type: string
                                    nullable: true
                                    type: array
                                  resources:
                                    description: Resources are ARNs that are the tenant's
                                      own or granted to it. They may have wildcards.
                                    items:
                                      nullable: true
                                      type: string
                                    nullable: true
                                    type: array
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              description: Statements say what else it may do.
                              nullable: true
                              type: object
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        topics:
                          additionalProperties:
                            description: AWSTopic is a standard topic.
                            nullable: true
                            properties:
                              key:
                                description: Key names one of the component's keys.
                                  Without it, the topic is not encrypted.
                                nullable: true
                                type: string
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          description: Topics are SNS topics.
                          nullable: true
                          type: object
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    check:
                      description: Check is a test that is part of a revision's verdict.
                        It has exactly one of Job and Metric, and runs again when
                        something that it depends on has changed. Without dependsOn,
                        it depends on the other components.
                      nullable: true
                      properties:
                        job:
                          description: Job passes if its container exits with 0.
                          nullable: true
                          properties:
                            args:
                              description: Args is a list of strings that replaces
                                the image's arguments.
                              nullable: true
                              x-kubernetes-preserve-unknown-fields: true
                            command:
                              description: Command is a list of strings that replaces
                                the image's entrypoint.
                              nullable: true
                              x-kubernetes-preserve-unknown-fields: true
                            env:
                              description: Env is a map of strings, which become environment
                                variables.
                              nullable: true
                              x-kubernetes-preserve-unknown-fields: true
                            envFrom:
                              description: EnvFrom lists Secrets and ConfigMaps, as
                                a container's envFrom does.
                              nullable: true
                              x-kubernetes-preserve-unknown-fields: true
                            image:
                              description: Image is the container's image.
                              nullable: true
                              type: string
                            imagePullSecrets:
                              description: ImagePullSecrets lists Secrets by name,
                                as that of a Pod does.
                              nullable: true
                              x-kubernetes-preserve-unknown-fields: true
                            resources:
                              description: Resources has requests and limits, as a
                                container's resources do.
                              nullable: true
                              x-kubernetes-preserve-unknown-fields: true
                            serviceAccountName:
                              description: ServiceAccountName is the Pod's account.
                                Without it, the Pod has no token for the cluster.
                              nullable: true
                              type: string
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        metric:
                          description: Metric passes if a query to the Cluster's Prometheus
                            stays within its bounds.
                          nullable: true
                          properties:
                            for:
                              description: For is how long the answers must pass.
                                Without it, one answer is enough.
                              nullable: true
                              x-kubernetes-preserve-unknown-fields: true
                            max:
                              description: Max is the greatest number that passes.
                              nullable: true
                              x-kubernetes-preserve-unknown-fields: true
                            min:
                              description: Min is the least number that passes.
                              nullable: true
                              x-kubernetes-preserve-unknown-fields: true
                            query:
                              description: Query is PromQL that gives one number.
                              nullable: true
                              type: string
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    deletionPolicy:
                      description: DeletionPolicy is "delete", the default, or "retain".
                      nullable: true
                      type: string
                    dependsOn:
                      description: DependsOn names the components that must be Ready
                        before this one is released.
                      items:
                        nullable: true
                        type: string
                      nullable: true
                      type: array
                    enabled:
                      description: Enabled defaults to true. Order passes through
                        a disabled component.
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    extends:
                      description: Extends names the template that this component
                        is merged over.
                      nullable: true
                      type: string
                    helm:
                      description: Helm releases a chart.
                      nullable: true
                      properties:
                        chart:
                          description: Chart is the chart's name, or its path in Git.
                            It is appended to an OCI source's URL, and omitted where
                            that URL is the chart.
                          nullable: true
                          type: string
                        ref:
                          description: Ref replaces the source's whole ref.
                          nullable: true
                          properties:
                            branch:
                              nullable: true
                              type: string
                            commit:
                              nullable: true
                              type: string
                            digest:
                              nullable: true
                              type: string
                            semver:
                              nullable: true
                              type: string
                            tag:
                              nullable: true
                              type: string
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        release:
                          description: Release takes further fields of Flux's HelmRelease.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        releaseName:
                          description: ReleaseName defaults to the component's name.
                          nullable: true
                          type: string
                        source:
                          description: Source names one of the stack's sources.
                          nullable: true
                          type: string
                        values:
                          description: Values are the chart's values. A null drops
                            the chart's default.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        valuesFiles:
                          description: ValuesFiles lists files of the chart that replace
                            its values.yaml.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        version:
                          description: Version is a version or a range. Charts in
                            Git have none.
                          nullable: true
                          type: string
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    kustomize:
                      description: Kustomize applies a folder of manifests.
                      nullable: true
                      properties:
                        images:
                          additionalProperties:
                            description: Image is the replacement for a container
                              image.
                            nullable: true
                            properties:
                              digest:
                                nullable: true
                                type: string
                              newName:
                                nullable: true
                                type: string
                              newTag:
                                nullable: true
                                type: string
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          description: Images rewrites container images, by their
                            old name.
                          nullable: true
                          type: object
                        kustomization:
                          description: Kustomization takes further fields of Flux's
                            Kustomization.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        patches:
                          additionalProperties:
                            description: Patch changes objects after they are built.
                            nullable: true
                            properties:
                              patch:
                                description: Patch is a strategic merge patch, a list
                                  of JSON 6902 operations, or the text of either.
                                nullable: true
                                x-kubernetes-preserve-unknown-fields: true
                              target:
                                description: Target is a kustomize selector. A strategic
                                  merge patch needs none.
                                nullable: true
                                x-kubernetes-preserve-unknown-fields: true
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          description: Patches are applied in the order of their names.
                          nullable: true
                          type: object
                        path:
                          description: Path is the folder within the source. It defaults
                            to the root.
                          nullable: true
                          type: string
                        ref:
                          description: Ref replaces the source's whole ref.
                          nullable: true
                          properties:
                            branch:
                              nullable: true
                              type: string
                            commit:
                              nullable: true
                              type: string
                            digest:
                              nullable: true
                              type: string
                            semver:
                              nullable: true
                              type: string
                            tag:
                              nullable: true
                              type: string
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        source:
                          description: Source names one of the stack's git or oci
                            sources.
                          nullable: true
                          type: string
                        substitute:
                          description: Substitute is a map of strings that fill the
                            folder's ${variables}.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    manifests:
                      description: Manifests applies objects that are written in the
                        document.
                      nullable: true
                      properties:
                        kustomization:
                          description: Kustomization takes further fields of Flux's
                            Kustomization.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        objects:
                          additionalProperties:
                            nullable: true
                            x-kubernetes-preserve-unknown-fields: true
                          description: Objects are Kubernetes objects. Each one's
                            key is the default of its metadata.name.
                          nullable: true
                          type: object
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    outputs:
                      additionalProperties:
                        nullable: true
                        x-kubernetes-preserve-unknown-fields: true
                      description: Outputs are values for other components, read as
                        components.NAME.outputs.
                      nullable: true
                      type: object
                    secret:
                      description: Secret makes a Kubernetes Secret in the environment's
                        namespace. It has exactly one of CopyFrom, Generate and External.
                        Its output is name.
                      nullable: true
                      properties:
                        copyFrom:
                          description: CopyFrom copies a Secret from a namespace that
                            the Cluster grants, and keeps the copy in step.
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
                        external:
                          description: External takes the values from a store.
                          nullable: true
                          properties:
                            data:
                              additionalProperties:
                                description: ExternalValue is one value in a store.
                                nullable: true
                                properties:
                                  key:
                                    description: Key is its name there. It defaults
                                      to the key in the Secret.
                                    nullable: true
                                    type: string
                                  property:
                                    description: Property picks a field of a value
                                      that is JSON. It needs a Store.
                                    nullable: true
                                    type: string
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              description: Data says where each key of the Secret
                                comes from.
                              nullable: true
                              type: object
                            refreshInterval:
                              description: RefreshInterval is how often the store
                                is read. It defaults to 1h.
                              nullable: true
                              x-kubernetes-preserve-unknown-fields: true
                            store:
                              description: Store names a ClusterSecretStore that the
                                Cluster grants. Without it, the values are those that
                                "stackbridge secret set" keeps for the environment.
                              nullable: true
                              type: string
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        generate:
                          additionalProperties:
                            description: GeneratedValue is a random string of letters
                              and digits.
                            nullable: true
                            properties:
                              length:
                                description: Length defaults to 32. It does not change
                                  a value that has been made.
                                nullable: true
                                x-kubernetes-preserve-unknown-fields: true
                              version:
                                description: Version defaults to 1. Raising it makes
                                  a new value, and lowering it does nothing.
                                nullable: true
                                x-kubernetes-preserve-unknown-fields: true
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          description: Generate makes a random value for each key,
                            once.
                          nullable: true
                          type: object
                        name:
                          description: Name defaults to the component's.
                          nullable: true
                          type: string
                        type:
                          description: Type defaults to Opaque. A copy has its original's.
                          nullable: true
                          type: string
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    services:
                      description: Services lists the names of its Services. Where
                        it is borrowed, each gets an alias.
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    springConfig:
                      description: SpringConfig applies the objects that a Spring
                        Cloud Config server has for a list of applications.
                      nullable: true
                      properties:
                        appList:
                          description: AppList is the property of Application that
                            lists the applications. Without it, there is only Application.
                          nullable: true
                          type: string
                        application:
                          description: Application defaults to the stack's name.
                          nullable: true
                          type: string
                        file:
                          description: File is the template of each application's
                            objects. It defaults to deployment.yaml.
                          nullable: true
                          type: string
                        insecure:
                          description: Insecure allows HTTP, and does not check the
                            server's certificate.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        interval:
                          description: Interval is how often the server is asked,
                            by default 1m. 0 is once, and at each refresh.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        keys:
                          description: Keys changes the names of that Secret's keys.
                          nullable: true
                          properties:
                            ca:
                              description: CA, by default "ca.pem", is a further authority
                                to trust.
                              nullable: true
                              type: string
                            cert:
                              description: Cert, by default "cert.pem", is a client
                                certificate.
                              nullable: true
                              type: string
                            configToken:
                              description: ConfigToken, by default "configToken",
                                is sent as X-Config-Token, for a backend such as Vault.
                              nullable: true
                              type: string
                            key:
                              description: Key, by default "cert.key", is its private
                                key.
                              nullable: true
                              type: string
                            password:
                              description: Password defaults to "password".
                              nullable: true
                              type: string
                            token:
                              description: Token, by default "token", is a bearer
                                token. It wins over a password.
                              nullable: true
                              type: string
                            username:
                              description: Username defaults to "username".
                              nullable: true
                              type: string
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        kustomization:
                          description: Kustomization takes further fields of each
                            application's Flux Kustomization.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        label:
                          description: Label is a branch, tag or commit. It defaults
                            to the server's choice.
                          nullable: true
                          type: string
                        profiles:
                          description: Profiles is a list of names. It defaults to
                            [default].
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        secretRef:
                          description: SecretRef names a secret component, or a Secret
                            in the environment's namespace, with credentials.
                          nullable: true
                          type: string
                        server:
                          description: Server is a URL that the Cluster grants. A
                            bare host:port means HTTPS, or HTTP if Insecure is set.
                          nullable: true
                          type: string
                        trustStore:
                          description: TrustStore names a Secret in the same way.
                            Its certificates replace the system's authorities.
                          nullable: true
                          type: string
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    targetNamespace:
                      description: 'TargetNamespace deploys into another namespace.
                        It needs access: cluster.'
                      nullable: true
                      type: string
                    timeout:
                      description: Timeout limits the time from this component's release
                        to its readiness.
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    vars:
                      additionalProperties:
                        nullable: true
                        x-kubernetes-preserve-unknown-fields: true
                      description: Vars are free values, read as self.vars.
                      nullable: true
                      type: object
                    wait:
                      description: Wait defaults to true. With false, Ready is Flux's
                        word alone, whatever the component's workloads and Jobs do.
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                description: Templates are partial components, for components to extend.
                nullable: true
                type: object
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
