image: postgres:18
database: app
storage: 1Gi
memory: 512Mi
