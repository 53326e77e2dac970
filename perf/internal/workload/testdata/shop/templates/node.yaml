apiVersion: v1
kind: Node
metadata:
  name: node-{{.Index}}
  labels:
    rack: {{DivideInt .Index 4}}
status:
  capacity: {pods: "110", cpu: "4", memory: 32Gi}
