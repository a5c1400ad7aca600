apiVersion: v1
kind: Pod
metadata:
  name: game-server
  namespace: default
  labels: {app: game}
spec:
  schedulerName: berth
  hostNetwork: true
  containers:
    - name: server
      image: busybox
      command: [httpd, -f, -p, "27960"]
      ports: [{containerPort: 27960}]
      resources:
        requests: {cpu: 250m, memory: 32Mi}
