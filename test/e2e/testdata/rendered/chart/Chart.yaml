apiVersion: v2
name: store
version: 1.0.0
dependencies:
  - {name: cache, version: 0.1.0, alias: sessions, condition: sessions.enabled}
  - {name: search, version: 0.1.0, condition: search.enabled}
