apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: web
          image: web:v1
          env:
            - {name: COLOUR, value: "${colour}"}
            - {name: SHAPE, value: "${shape:=round}"}
          envFrom:
            - configMapRef: {name: web}
