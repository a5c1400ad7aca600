# With --manifests there is no Kubernetes, so this file stands for the machine that the agent runs on.
apiVersion: v1
kind: Node
metadata:
  name: this-machine
status:
  allocatable: {cpu: "2", memory: 2Gi, pods: "110"}
  conditions: [{type: Ready, status: "True"}]
