{{- /* The first six are in one zone, and the others in the next one too. A cluster of under three nodes has fewer zones. */ -}}
{{- $zones := 3 -}}
{{- if lt (Int .initNodes) 3}}{{$zones = Int .initNodes}}{{end -}}
apiVersion: v1
kind: PersistentVolume
metadata:
  name: {{.namespace}}-{{.Index}}
  labels:
    topology.kubernetes.io/region: region-0
    topology.kubernetes.io/zone: zone-{{Mod .Index $zones}}{{if ge .Index 6}}__zone-{{Mod (AddInt .Index 1) $zones}}{{end}}
spec:
  {{- /* It has no nodeAffinity, by which VolumeBinding would reject a node before VolumeZone is asked. */}}
  accessModes: [ReadWriteMany]
  capacity:
    storage: 1Gi
  nfs:
    server: files.example
    path: /{{.namespace}}-{{.Index}}
  claimRef:
    namespace: {{.namespace}}
    name: claim-{{.Index}}
status:
  phase: Bound
