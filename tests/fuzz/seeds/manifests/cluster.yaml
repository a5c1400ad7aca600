items:
- {kind: Node, metadata: {name: n, labels: {z: a}}, status: {allocatable: {cpu: 4, memory: 1Gi, pods: 9}}}
- kind: Reservation
  metadata: {name: r}
  spec:
    allocateOnce: no
    owners: [{labelSelector: &web {matchLabels: {app: web}}}]
    template:
      spec: &small
        containers: [{resources: {requests: {cpu: 1}}, ports: [{hostPort: 80}]}]
- kind: Pod
  metadata: {name: web, labels: {app: web}}
  spec:
    <<: *small
    topologySpreadConstraints: [{maxSkew: 1, topologyKey: z, labelSelector: *web}]
kind: List
--- # preemption
kind: Pod
metadata: {name: low}
spec: {nodeName: n, containers: [{resources: {limits: {cpu: 3}}}]}
---
kind: Pod
metadata:
  name: "high"
  annotations:
    note: |
      text
spec: {priorityClassName: system-node-critical, containers: [{resources: {limits: {cpu: 2500m}}}]}
