{{- /*
Only warm-up pods are databases, and only measured pods must keep away from them. Databases
are pinned to every fifth node, so in any tier each zone has nodes left for those pods.
*/ -}}
{{- $app := printf "app-%d" (Mod (DivideInt .Index 5) 10) -}}
{{- $role := "web" -}}
{{- if eq (Mod .Index 5) 4 -}}
  {{- if .measured}}{{$role = "batch"}}{{else if ge (Int .initNodes) 5}}{{$role = "database"}}{{end -}}
{{- end -}}
apiVersion: v1
kind: Pod
metadata:
  name: pod-{{.Index}}
  labels:
    app: {{$app}}
    role: {{$role}}
spec:
  containers:
  - name: pause
    image: images.example/pause:v1
    resources:
      limits: {cpu: 100m, memory: 500Mi}
  {{- if eq $role "database"}}
  nodeName: node-{{Mod .Index (MultiplyInt 5 (DivideInt .initNodes 5))}}
  affinity:
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - topologyKey: kubernetes.io/hostname
        labelSelector:
          matchLabels: {role: batch}
        namespaceSelector:
          matchLabels: {example.com/team: shop}
  {{- else if eq $role "web"}}
  affinity:
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - topologyKey: topology.kubernetes.io/zone
        labelSelector:
          matchLabels: {app: {{$app}}, role: web}
        namespaceSelector:
          matchLabels: {example.com/team: shop}
      preferredDuringSchedulingIgnoredDuringExecution:
      - weight: 30
        podAffinityTerm:
          topologyKey: example.com/rack
          labelSelector:
            matchLabels: {app: {{$app}}, role: database}
          namespaceSelector:
            matchLabels: {example.com/team: shop}
    podAntiAffinity:
      {{- if .measured}}
      requiredDuringSchedulingIgnoredDuringExecution:
      - topologyKey: kubernetes.io/hostname
        labelSelector:
          matchLabels: {role: database}
        namespaces: [warmup-0]
      {{- end}}
      preferredDuringSchedulingIgnoredDuringExecution:
      - weight: 50
        podAffinityTerm:
          topologyKey: kubernetes.io/hostname
          labelSelector:
            matchLabels: {app: {{$app}}}
          namespaceSelector: {}
  {{- end}}
