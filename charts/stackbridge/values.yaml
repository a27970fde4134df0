# The server needs a database and a way to sign in. Give both through envs, secrets or existingSecret.
# The manual is docs/install.md in stackbridge's repository.

# The server's variables, kept in a ConfigMap. A change restarts the Pods.
# An entry with valueFrom in place of value goes to the container as it is.
envs: []
#  - {name: DB_URL, value: "postgres://db.example.com/stackbridge?sslmode=verify-full"}
#  - {name: DB_USERNAME, value: stackbridge}
#  - {name: STACKBRIDGE_MAX_ENVIRONMENTS, value: "20,payments=50"}

# Secret variables, which an ExternalSecret fetches. A property picks one field of the remote value.
secrets: []
#  - {name: DB_PASSWORD, key: /stackbridge/DB_PASSWORD}

externalSecret:
  storeRef: {kind: ClusterSecretStore, name: default}
  refreshInterval: 1h

# A Secret of your own, in place of the ExternalSecret. Each of its keys becomes a variable.
existingSecret: ""

# All replicas serve the API, and they share the Clusters among them.
replicaCount: 1

image:
  repository: ghcr.io/stackbridge/stackbridge
  tag: "" # the chart's appVersion
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The name of the chart's objects, by default made from the release's.
fullnameOverride: ""

serviceAccount:
  create: true
  name: ""
  annotations: {}

rbac:
  create: true
  # Lets the server bind cluster-admin, which a Cluster with privilegedTenants needs.
  clusterAdmin: false
  # Lets the server read and write Secrets in every namespace, and restart workloads, which secret, manifests and springConfig components need.
  secrets: true
  # Lets the server forward ports in Flux's namespace, to download charts and overlays from source-controller for diff --rendered.
  renderedDiffs: true
  # That namespace, by default flux-system. It gets no Role while it does not exist. With helm template, it gets one only if it is named here.
  fluxNamespace: ""
  # Further ClusterRoles that a Cluster's namespaceRole may name.
  namespaceRoles: []
  # The ClusterRole stackbridge-deployer, which Flux gets in each environment. It outlasts the release.
  deployer: true

crds:
  # They are upgraded with the release, and outlast it.
  install: true

service:
  type: ClusterIP
  port: 8080
  annotations: {}

tls:
  # A kubernetes.io/tls Secret. With one, the server itself speaks HTTPS.
  secretName: ""

ingress:
  enabled: false
  className: ""
  annotations: {}
  hosts: []
  #  - host: stackbridge.example.com
  #    paths: [{path: /, pathType: Prefix}]
  tls: []

# The next two need the Prometheus Operator.
serviceMonitor:
  enabled: false
  labels: {}
  interval: 30s
  tlsConfig: {} # how Prometheus verifies tls.secretName
prometheusRule:
  enabled: false
  labels: {}
# A ConfigMap for Grafana's sidecar.
dashboard:
  enabled: false
  labels: {grafana_dashboard: "1"}

# One PostgreSQL Pod for trials, with no backup. Its volume and password outlast the release.
postgresql:
  enabled: false
  image: docker.io/library/postgres:18
  storage: 2Gi
  storageClassName: ""
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 512Mi}

openshift:
  # Leaves user and group ids to the cluster's security context constraints.
  enabled: false

podSecurityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
securityContext:
  runAsUser: 10000
  runAsGroup: 10000
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}

resources:
  requests: {cpu: 100m, memory: 128Mi}
  limits: {memory: 1Gi}

# One Pod may always go, so a drain is never blocked.
podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

extraVolumes: []
extraVolumeMounts: []

podAnnotations: {}
podLabels: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
# By default, replicas prefer different nodes.
topologySpreadConstraints: []
