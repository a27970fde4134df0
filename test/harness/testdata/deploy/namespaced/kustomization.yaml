namespace: elsewhere
resources: [namespace.yaml, ../app]
