# Every field of an aws component. The test fills in the words in capitals.
apiVersion: stackbridge.dev/v1alpha1
kind: Cluster
metadata: {name: local}
spec:
  tenants: ["*"]
  aws:
    accountId: "123456789012"
    region: REGION
    prefix: PREFIX
    oidcProvider: https://oidc.example.com/id/0123
    permissionsBoundary: arn:PARTITION:iam::123456789012:policy/boundary
    tenants: ["*"]
    grants:
      - tenants: ["*"]
        arnPrefixes: ["arn:PARTITION:sns:", "arn:PARTITION:dynamodb:"]
---
apiVersion: stackbridge.dev/v1alpha1
kind: Stack
metadata: {name: all, namespace: TENANT}
spec:
  components:
    COMPONENT:
      aws:
        keys:
          NAME: {}
          scratch: {deletionPolicy: delete}
        buckets:
          NAME: {key: NAME, versioning: true}
          a-1: {key: scratch, expireAfterDays: 7, deletionPolicy: delete}
          a1: {}
        topics:
          NAME: {key: NAME}
          plain: {}
        queues:
          NAME:
            key: NAME
            deadLetterAfter: 5
            visibilityTimeoutSeconds: 600
            subscriptions:
              NAME: {topic: NAME, rawMessageDelivery: true}
              far: {topic: "arn:PARTITION:sns:FAR:210987654321:news"}
          plain: {deletionPolicy: delete}
        functions:
          NAME:
            image: 123456789012.dkr.ecr.REGION.DOMAIN/PREFIX/TENANT/thumb:1.0
            architecture: arm64
            memoryMB: 1024
            timeoutSeconds: 100
            queues: [NAME]
            env: {MODE: "004", URL: "https://example.com/?a=1&b=2"}
            statements:
              files: {actions: ["s3:Get*"], resources: ['${{ components["COMPONENT"].outputs.buckets.a1.arn }}/*']}
          plain:
            image: 123456789012.dkr.ecr.REGION.DOMAIN/PREFIX/TENANT/plain@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
        role:
          serviceAccounts: [NAME, worker]
    reader:
      aws:
        role:
          serviceAccounts: [reader]
          statements:
            key: {actions: ["kms:Decrypt"], resources: ['${{ components["COMPONENT"].outputs.keys["NAME"].arn }}']}
            table: {actions: ["dynamodb:GetItem"], resources: ["arn:PARTITION:dynamodb:REGION:123456789012:table/shared"]}
    bare:
      aws:
        role: {serviceAccounts: [bare]}
---
apiVersion: stackbridge.dev/v1alpha1
kind: Environment
metadata: {name: ENVIRONMENT, namespace: TENANT}
spec: {stack: all, targetNamespace: ENVIRONMENT}
