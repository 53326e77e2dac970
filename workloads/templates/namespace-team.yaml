apiVersion: v1
kind: Namespace
metadata:
  labels:
    example.com/team: shop
