apiVersion: v1
kind: Pod
metadata:
  name: pod-{{.Index}}
spec:
  {{- if eq (Mod .Index 4) 3}}
  initContainers:
  - name: setup
    image: images.example/app-{{Mod (AddInt .Index 30) 60}}:v1
  {{- end}}
  containers:
  - name: app
    image: images.example/app-{{Mod .Index 60}}:v1
    resources:
      limits: {cpu: 80m, memory: 400Mi}
  - name: sidecar
    image: images.example/app-{{Mod (AddInt (MultiplyInt .Index 11) 13) 60}}:v1
    resources:
      limits: {cpu: 20m, memory: 100Mi}
