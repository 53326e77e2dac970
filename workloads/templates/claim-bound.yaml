apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: claim-{{.Index}}
  annotations:
    pv.kubernetes.io/bind-completed: "yes"
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 1Gi
  volumeName: {{.namespace}}-{{.Index}}
status:
  phase: Bound
