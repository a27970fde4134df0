resources: [configmap.yaml]
