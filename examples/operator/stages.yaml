# Each stage runs a vendor's operator in its own namespace, and one custom resource for it.
# The image is made up: put in your vendor's, or run this on the sandbox. Apply shared.yaml, and then:
#
#   stackbridge apply -f examples/operator/stages.yaml
#   stackbridge secret set ledger-dev REGISTRY_LOGIN < docker-config.json
#   stackbridge secret set ledger-prod REGISTRY_LOGIN < docker-config.json
#   stackbridge wait ledger-prod
#   stackbridge usage --by annotation:productID
#
apiVersion: stackbridge.dev/v1alpha1
kind: Stack
metadata:
  name: ledger
spec:
  parameters:
    version: {type: string, default: 2.4.0, x-promote: true}
    storageClass: {type: string, default: standard}
    metering:
      description: The annotations by which the vendor counts licences
      type: object
      additionalProperties: {type: string}
      default: {productID: ledger-enterprise, productMetric: VIRTUAL_PROCESSOR_CORE}

  components:
    registry:
      secret:
        type: kubernetes.io/dockerconfigjson
        external:
          data:
            .dockerconfigjson: {key: REGISTRY_LOGIN}

    role:
      manifests:
        objects:
          operator:
            apiVersion: rbac.authorization.k8s.io/v1
            kind: Role
            rules:
              - apiGroups: [ledger.example.com]
                resources: [books]
                verbs: [get, list, watch, update, patch]
              - apiGroups: [apps]
                resources: [statefulsets]
                verbs: [get, list, watch, create, update, patch, delete]

    # Flux tries out a whole component before it applies any of it, and may bind only a Role that exists.
    access:
      dependsOn: [role]
      manifests:
        objects:
          account:
            apiVersion: v1
            kind: ServiceAccount
            metadata: {name: operator}
            imagePullSecrets:
              - name: ${{ components.registry.outputs.name }}
          binding:
            apiVersion: rbac.authorization.k8s.io/v1
            kind: RoleBinding
            metadata: {name: operator}
            roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: operator}
            subjects:
              - kind: ServiceAccount
                name: operator
                namespace: ${{ env.namespace }}

    storage:
      manifests:
        # A claim may be bound only once a Pod uses it, and the operator's Pod waits for it.
        kustomization: {wait: false}
        objects:
          data:
            apiVersion: v1
            kind: PersistentVolumeClaim
            spec:
              storageClassName: ${{ params.storageClass }}
              accessModes: [ReadWriteOnce]
              resources:
                requests: {storage: 10Gi}

    operator:
      dependsOn: [access, storage]
      manifests:
        objects:
          operator:
            apiVersion: apps/v1
            kind: Deployment
            spec:
              strategy: {type: Recreate}
              selector:
                matchLabels: {app: operator}
              template:
                metadata:
                  labels: {app: operator}
                  annotations: ${{ params.metering }}
                spec:
                  serviceAccountName: operator
                  containers:
                    - name: operator
                      image: registry.example.com/ledger/operator:${{ params.version }}
                      resources:
                        limits: {cpu: 500m, memory: 256Mi}
                      volumeMounts: [{name: data, mountPath: /data}]
                  volumes:
                    - name: data
                      persistentVolumeClaim: {claimName: data}

    # Deletion runs backwards, so the operator is still there to finalize its resource.
    book:
      dependsOn: [operator]
      manifests:
        objects:
          accounts:
            apiVersion: ledger.example.com/v1
            kind: Book
            metadata:
              annotations: ${{ params.metering }}
            spec:
              version: ${{ params.version }}
---
apiVersion: stackbridge.dev/v1alpha1
kind: Environment
metadata:
  name: ledger-dev
spec:
  stack: ledger
  requires: [ledger-shared]
  parameters:
    version: 2.5.0
---
apiVersion: stackbridge.dev/v1alpha1
kind: Environment
metadata:
  name: ledger-prod
spec:
  stack: ledger
  requires: [ledger-shared]
  parameters:
    storageClass: ledger-archive
