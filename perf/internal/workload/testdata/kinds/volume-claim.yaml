metadata:
  annotations: {pv.kubernetes.io/bind-completed: "yes"}
spec:
  accessModes: [ReadWriteOncePod]
  resources: {requests: {storage: 2Gi}}
