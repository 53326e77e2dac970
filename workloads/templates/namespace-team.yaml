apiVersion: v1
kind: Namespace
metadata:
  name: {{.name}}
  labels:
    example.com/team: shop
