apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata:
  name: gpus-{{.Index}}
spec:
  driver: gpu.example.com
  nodeName: node-{{.Index}}
  pool:
    name: node-{{.Index}}
    generation: 1
    resourceSliceCount: 1
  devices: [{name: a}, {name: b}, {name: c}, {name: d}]
