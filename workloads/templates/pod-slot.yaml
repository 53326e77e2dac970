apiVersion: v1
kind: Pod
metadata:
  name: pod-{{.Index}}
spec:
  priority: {{.priority}}
  # No kubelet is there to end an evicted pod.
  terminationGracePeriodSeconds: 0
  containers:
  - name: pause
    image: images.example/pause:v1
    resources:
      limits:
        cpu: 100m
        memory: 500Mi
        {{- /* A pod that preempts goes to its nominated node unscored, so most do not. */}}
        {{- if eq (Mod .Index 4) 0}}
        example.com/slot: "1"
        {{- end}}
