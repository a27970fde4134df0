apiVersion: apps/v1
kind: Deployment
metadata:
  name: ${name}
spec:
  selector:
    matchLabels:
      app: ${name}
  template:
    metadata:
      labels:
        app: ${name}
      annotations:
        sandbox.stackbridge.dev/state: ${state:=ready}
    spec:
      containers:
        - name: main
          image: example.com/app:${tag:=v1}
