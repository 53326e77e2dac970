apiVersion: v1
kind: Pod
metadata:
  generateName: oversized-
spec:
  containers:
  - name: pause
    image: images.example/pause:v1
    resources:
      limits: {cpu: "1000000", memory: 500Mi}
