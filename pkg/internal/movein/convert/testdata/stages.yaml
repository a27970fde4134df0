apiVersion: k8s.jabberwocky.se/v1alpha1
kind: CloudConfig
metadata:
  name: shop
  namespace: shop-dev
spec:
  credentials:
    secret: config-login
    token: bearer
  appName: cluster
  label: develop
  profile: [dev]
  appList: services
  insecure: true
  period: 10
---
apiVersion: k8s.jabberwocky.se/v1alpha1
kind: CloudConfig
metadata:
  name: shop
  namespace: shop-prd
spec:
  server: config.example.com:8888
  credentials:
    secret: config-login
    token: bearer
  appName: cluster
  profile: prd, us-west
  appList: services
  truststore: authorities
