metadata:
  name: member-{{.Index}}
  labels:
    team: team-{{Mod (DivideInt .Index .run) .teams}}
spec:
  containers: [{name: member, image: member}]
