{{- $app := Mod (DivideInt .Index 3) 10 -}}
apiVersion: v1
kind: Pod
metadata:
  name: pod-{{.Index}}
  labels:
    app: app-{{$app}}
spec:
  containers:
  - name: app
    image: images.example/app-{{$app}}:v1
    resources:
      limits: {cpu: {{MultiplyInt 100 (AddInt 1 (Mod $app 4))}}m, memory: 500Mi}
  {{- if eq (Mod $app 3) 0}}
  tolerations:
  - {key: example.com/dedicated, operator: Equal, value: batch, effect: NoSchedule}
  - {key: example.com/spot, operator: Exists}
  {{- end}}
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
        - matchExpressions:
          - {key: kubernetes.io/arch, operator: In, values: [amd64]}
      preferredDuringSchedulingIgnoredDuringExecution:
      - weight: 10
        preference:
          matchExpressions:
          - {key: node.kubernetes.io/instance-type, operator: In, values: [type-{{Mod $app 4}}]}
  topologySpreadConstraints:
  - topologyKey: topology.kubernetes.io/zone
    maxSkew: 1
    whenUnsatisfiable: DoNotSchedule
    labelSelector:
      matchLabels: {app: app-{{$app}}}
  - topologyKey: kubernetes.io/hostname
    maxSkew: 1
    whenUnsatisfiable: ScheduleAnyway
    labelSelector:
      matchLabels: {app: app-{{$app}}}
