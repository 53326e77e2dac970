{{- /* An update replaces the whole node and takes no parameters, so its room cannot follow the pods. */ -}}
apiVersion: v1
kind: Node
metadata:
  name: node-{{.Index}}
status:
  capacity:
    pods: "100000"
    cpu: "10000"
    memory: 50000Gi
  conditions:
  - type: Ready
    status: "True"
