apiVersion: apps/v1
kind: Deployment
metadata:
  name: cache
spec:
  selector:
    matchLabels: {app: cache}
  template:
    metadata:
      labels: {app: cache}
    spec:
      containers:
        - name: valkey
          image: valkey/valkey:9
          readinessProbe:
            tcpSocket: {port: 6379}
            periodSeconds: 2
            timeoutSeconds: 5
