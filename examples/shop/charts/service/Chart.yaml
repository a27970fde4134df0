apiVersion: v2
name: service
description: A stateless service, with a Service if it has a port and an Ingress if it has a host
version: 1.0.0
