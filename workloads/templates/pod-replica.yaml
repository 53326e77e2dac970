{{- /* Ten pods in a row are alike, down to the last digit of their names, which NodeNumber signs. */ -}}
{{- $set := DivideInt .Index 10 -}}
apiVersion: v1
kind: Pod
metadata:
  name: replica-{{Mod .Index 10}}-of-{{$set}}
spec:
  containers:
  - name: pause
    image: images.example/pause:v1
    resources:
      limits: {cpu: 100m, memory: 500Mi}
