# The shape of a values file for the pxf operator, with keys that the chart does not know.
image: {tag: 2.4.1, registryMirror: unknown}
securityContext: {runAsUser: 12345}
autoscaling: {enabled: false}
imagePullSecrets: [{name: registry}]
envs:
  - {name: DB_URL, value: "jdbc:postgresql://db.example.com:5432/"}
  - {name: DB_NAME, value: operator, comment: unknown}
  - {name: PLUGINS_MULTITENANCY_TENANTS_0, value: PLX}
  - {name: SPRING_SECURITY_OAUTH2_RESOURCESERVER_JWT_PUBLICKEYLOCATION, value: "file:/keys/public.pem"}
  - {name: STACKBRIDGE_OIDC_AUDIENCE, value: operator}
secrets:
  - {name: DB_USERNAME, key: /operator/DB_USERNAME}
  - {name: DB_PASSWORD, key: /operator/login, property: password}
serviceAccount:
  name: operator
  create: true
  annotations: {eks.amazonaws.com/role-arn: "arn:aws:iam::111122223333:role/operator"}
ingress:
  enabled: true
  className: nginx
  annotations: {nginx.ingress.kubernetes.io/proxy-read-timeout: 120}
  hosts:
    - host: operator.example.com
      paths: [{path: /api, pathType: ImplementationSpecific}]
    - host: other.example.com
  tls: [{secretName: operator-tls, hosts: [operator.example.com]}]
extraVolumes: [{name: keys, configMap: {name: keys}}]
extraVolumeMounts: [{name: keys, mountPath: /keys}]
