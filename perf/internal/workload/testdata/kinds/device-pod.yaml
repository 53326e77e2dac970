metadata:
  name: trainer-{{.Index}}
spec:
  resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}]
  containers: [{name: trainer, image: trainer, resources: {claims: [{name: gpu}]}}]
