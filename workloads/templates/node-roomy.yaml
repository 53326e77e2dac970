{{- /* An update replaces the whole node and takes no parameters, so its room cannot follow the pods. */ -}}
apiVersion: v1
kind: Node
metadata:
  name: node-{{.Index}}
status:
  capacity:
    pods: "1000000"
    cpu: "100000"
    memory: 500000Gi
  conditions:
  - type: Ready
    status: "True"
