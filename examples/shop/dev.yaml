# One running copy of the shop. For another, copy this file and change the name.
apiVersion: stackbridge.dev/v1alpha1
kind: Environment
metadata:
  name: dev
spec:
  stack: shop
  timeout: 5m
  parameters:
    domain: shop.example.com
    apiTag: "1.0"

  # Anything in the stack can be overridden here.
  components:
    api:
      helm:
        values:
          env: {LOG_LEVEL: debug}
