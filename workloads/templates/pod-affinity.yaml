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
  nodeSelector:
    kubernetes.io/os: linux
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
        - matchExpressions:
          - {key: kubernetes.io/arch, operator: In, values: [amd64]}
          {{- if eq (Mod .Index 2) 1}}
          - {key: topology.kubernetes.io/zone, operator: NotIn, values: [zone-2]}
          {{- end}}
      preferredDuringSchedulingIgnoredDuringExecution:
      - weight: 50
        preference:
          matchExpressions:
          - {key: node.kubernetes.io/instance-type, operator: In, values: [type-{{Mod .Index 4}}, type-{{Mod (AddInt .Index 1) 4}}]}
      - weight: 10
        preference:
          matchExpressions:
          - {key: topology.kubernetes.io/zone, operator: In, values: [zone-{{Mod .Index 3}}]}
