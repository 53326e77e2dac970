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
  volumes:
  - name: scratch
    emptyDir: {}
  {{- /* Of five pods, one has no claim, two have one and two have both. The volumes N and N+6 share a zone. */}}
  {{- $mix := Mod .Index 5}}
  {{- if ge $mix 2}}
  - name: zonal
    persistentVolumeClaim:
      claimName: claim-{{Mod .Index 6}}
  {{- end}}
  {{- if or (eq $mix 1) (ge $mix 3)}}
  - name: replicated
    persistentVolumeClaim:
      claimName: claim-{{AddInt 6 (Mod .Index 6)}}
  {{- end}}
