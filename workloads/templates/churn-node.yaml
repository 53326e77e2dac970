# The taint lets the node be filtered and scored, but not win: it is about to be deleted.
apiVersion: v1
kind: Node
metadata:
  name: churn-1
spec:
  taints:
  - key: example.com/leaving
    effect: PreferNoSchedule
status:
  capacity:
    pods: "110"
    cpu: "11"
    memory: 55000Mi
  conditions:
  - type: Ready
    status: "True"
  images:
  - names: ["images.example/pause:v1"]
    sizeBytes: 100000000
