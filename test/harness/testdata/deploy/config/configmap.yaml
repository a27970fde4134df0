apiVersion: v1
kind: ConfigMap
metadata:
  name: ${name}
data:
  tag: ${tag:=v1}
