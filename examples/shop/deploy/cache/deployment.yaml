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
          image: valkey/valkey:8
          readinessProbe:
            tcpSocket: {port: 6379}
