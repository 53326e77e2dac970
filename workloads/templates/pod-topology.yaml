{{- $app := printf "app-%d" (Mod (DivideInt .Index 3) 10) -}}
apiVersion: v1
kind: Pod
metadata:
  name: pod-{{.Index}}
  labels:
    app: {{$app}}
spec:
  containers:
  - name: pause
    image: images.example/pause:v1
    resources:
      limits: {cpu: 100m, memory: 500Mi}
  topologySpreadConstraints:
  - topologyKey: topology.kubernetes.io/zone
    maxSkew: 1
    whenUnsatisfiable: DoNotSchedule
    labelSelector:
      matchLabels: {app: {{$app}}}
  - topologyKey: example.com/rack
    maxSkew: 1
    whenUnsatisfiable: ScheduleAnyway
    labelSelector:
      matchLabels: {app: {{$app}}}
  - topologyKey: kubernetes.io/hostname
    maxSkew: 1
    whenUnsatisfiable: ScheduleAnyway
    labelSelector:
      matchLabels: {app: {{$app}}}
