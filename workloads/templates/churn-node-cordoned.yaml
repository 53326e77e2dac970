apiVersion: v1
kind: Node
metadata:
  name: churn-2
spec:
  unschedulable: true
status:
  capacity:
    pods: "110"
    cpu: "11"
    memory: 55000Mi
  conditions:
  - type: Ready
    status: "True"
