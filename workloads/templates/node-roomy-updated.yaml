apiVersion: v1
kind: Node
metadata:
  name: node-{{.Index}}
  labels:
    kubernetes.io/hostname: node-{{.Index}}
    example.com/patched: "true"
status:
  capacity:
    pods: "100000"
    cpu: "10000"
    memory: 50000Gi
  conditions:
  - type: Ready
    status: "True"
