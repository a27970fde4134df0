# An operator without code: size and version give a Deployment.
#
#   stackbridge apply -f examples/nginx --wait
#   kubectl -n website get deployment nginx
#
# To scale or upgrade it, change a parameter at the end of this file, and apply again.
apiVersion: stackbridge.dev/v1alpha1
kind: Stack
metadata:
  name: nginx
spec:
  parameters:
    size: {type: integer, minimum: 0, default: 1}
    version: {type: string, pattern: '^\d+\.\d+\.\d+$', x-promote: true}

  components:
    nginx:
      manifests:
        objects:
          nginx:
            apiVersion: apps/v1
            kind: Deployment
            spec:
              replicas: ${{ params.size }}
              selector:
                matchLabels: {app: nginx}
              template:
                metadata:
                  labels: {app: nginx}
                spec:
                  containers:
                    - name: nginx
                      image: nginx:${{ params.version }}
                      ports: [{name: http, containerPort: 80}]
---
apiVersion: stackbridge.dev/v1alpha1
kind: Environment
metadata:
  name: website
spec:
  stack: nginx
  parameters:
    size: 2
    version: 1.28.0
