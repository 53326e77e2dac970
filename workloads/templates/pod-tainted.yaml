apiVersion: v1
kind: Pod
metadata:
  name: pod-{{.Index}}
spec:
  containers:
  - name: pause
    image: images.example/pause:v1
    resources:
      limits: {cpu: 100m, memory: 500Mi}
  tolerations:
  {{- /* The API server gives every pod the first two. */}}
  - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
  - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
  {{- if gt (Mod .Index 5) 2}}
  - {key: example.com/dedicated, operator: Equal, value: team-{{Mod .Index 5}}, effect: NoSchedule}
  {{- end}}
  {{- if eq (Mod .Index 4) 3}}
  - {key: example.com/spot, operator: Exists}
  {{- end}}
