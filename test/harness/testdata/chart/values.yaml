name: ""             # of its objects; by default the release's
tag: v1              # "broken" never starts
state: ready         # "unready" holds the Pod until the test lets it start
replicas: 1          # the API server refuses -1, which fails the release at once
memory: 64Mi         # a default, for tests to override or drop
service: false
versionLabel: false
# secrets: [db]      # Secrets that the container takes its variables from
# volume: true       # a volume claim for the Pod
# objects: [{...}]   # further objects
