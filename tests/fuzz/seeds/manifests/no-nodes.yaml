kind: Pod
metadata: {name: p}
spec: {containers: [{resources: {requests: {cpu: 1}}, ports: [{hostPort: 80}]}]}
