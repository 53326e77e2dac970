metadata:
  name: {{.prefix}}-{{.Index}}
status:
  capacity: {pods: "{{.pods}}", cpu: "8", memory: 16Gi}
