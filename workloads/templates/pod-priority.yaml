apiVersion: v1
kind: Pod
metadata:
  name: pod-{{.Index}}
spec:
  {{- /* Any four pods in a row are out of order. Some have the same priority, which leaves it to their times. */}}
  priority: {{slice "0414032" (Mod .Index 7) (AddInt 1 (Mod .Index 7))}}
  preemptionPolicy: Never
  containers:
  - name: pause
    image: images.example/pause:v1
    resources:
      limits: {cpu: 100m, memory: 500Mi}
