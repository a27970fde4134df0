resources: [../base]
configMapGenerator:
  - {name: web, behavior: merge, literals: [mode=prod]}
