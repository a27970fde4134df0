resources: [deployment.yaml]
configMapGenerator:
  - {name: web, literals: [mode=base]}
