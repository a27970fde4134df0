apiVersion: v2
name: postgres
description: One PostgreSQL server, with its login in the Secret RELEASE-login
version: 1.0.0
