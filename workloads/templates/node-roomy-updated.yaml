apiVersion: v1
kind: Node
metadata:
  name: node-{{.Index}}
  labels:
    kubernetes.io/hostname: node-{{.Index}}
    example.com/patched: "true"
status:
  capacity:
    pods: "1000000"
    cpu: "100000"
    memory: 500000Gi
  conditions:
  - type: Ready
    status: "True"
