# Two services from podinfo's public chart, for a cluster of your own that runs Flux:
#
#   make try CONTEXT=name
#   source .sandbox/env
#   stackbridge apply -f examples/podinfo --wait
#   kubectl --context name -n podinfo port-forward service/frontend 9898
#   stackbridge delete environment podinfo --wait
#
apiVersion: stackbridge.dev/v1alpha1
kind: Stack
metadata:
  name: podinfo
spec:
  parameters:
    greeting: {type: string, default: Hello}

  sources:
    podinfo:
      helmRepository: {url: "https://stefanprodan.github.io/podinfo"}

  templates:
    podinfo:
      helm:
        source: podinfo
        chart: podinfo
        version: 6.14.1
        values:
          fullnameOverride: ${{ self.name }}

  components:
    backend:
      extends: podinfo
      outputs:
        url: http://backend.${{ env.namespace }}.svc:9898/echo

    frontend:
      extends: podinfo
      dependsOn: [backend]
      helm:
        values:
          backend: ${{ components.backend.outputs.url }}
          ui:
            message: ${{ params.greeting }} from ${{ env.name }}
---
apiVersion: stackbridge.dev/v1alpha1
kind: Environment
metadata:
  name: podinfo
spec:
  stack: podinfo
  timeout: 5m
  parameters:
    greeting: Greetings
