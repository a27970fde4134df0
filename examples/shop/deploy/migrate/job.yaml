apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
spec:
  backoffLimit: 2
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: migrate
          image: registry.example.com/shop/api
          args: [migrate]
          env:
            - name: DATABASE_HOST
              value: ${DATABASE_HOST}
          envFrom:
            - secretRef:
                name: ${DATABASE_SECRET}
