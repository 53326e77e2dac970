apiVersion: v1
kind: Pod
metadata:
  name: pod-{{.Index}}
spec:
  containers:
  - name: app
    image: images.example/app:v1
    resources:
      limits:
        cpu: {{MultiplyInt 250 (AddInt 1 (Mod .Index 6))}}m
        memory: {{MultiplyInt 512 (AddInt 1 (Mod .Index 7))}}Mi
        ephemeral-storage: {{AddInt 1 (Mod .Index 9)}}Gi
        {{- if eq (Mod .Index 23) 0}}
        example.com/gpu: "1"
        {{- end}}
  {{- if eq (Mod .Index 3) 0}}
  - {name: sidecar-without-requests, image: images.example/side:v1}
  {{- end}}
