apiVersion: v1
kind: Pod
metadata:
  name: pod-{{.Index}}
  labels:
    example.schedbench.dev/gang: gang-{{DivideInt .Index 5}}
spec:
  containers:
  - name: pause
    image: images.example/pause:v1
    resources:
      limits: {cpu: 100m, memory: 500Mi}
