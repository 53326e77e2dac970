apiVersion: v1
kind: Namespace
metadata:
  labels: {kind: team}
