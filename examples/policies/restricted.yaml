# Under Restricted an owner fits inside its reservation, or does not use that node.
# Try it: berthctl plan -f restricted.yaml
apiVersion: v1
kind: Node
metadata: {name: node1}
status:
  allocatable: {cpu: "8", memory: 16Gi, pods: "110"}
---
apiVersion: scheduling.koordinator.sh/v1alpha1
kind: Reservation
metadata: {name: gate}
spec:
  allocatePolicy: Restricted
  allocateOnce: false
  owners:
    - labelSelector:
        matchLabels: {app: batch}
  template:
    spec:
      containers:
        - resources:
            requests: {cpu: "2"}
          ports: [{containerPort: 8080, hostPort: 8080}]
---
# Fits, and is lent the port.
apiVersion: v1
kind: Pod
metadata:
  name: inside
  labels: {app: batch}
spec:
  schedulerName: berth
  containers:
    - name: main
      image: busybox
      resources:
        requests: {cpu: "1"}
      ports: [{containerPort: 8080, hostPort: 8080}]
---
# Fits too, but waits: the port is lent to one owner at a time.
apiVersion: v1
kind: Pod
metadata:
  name: second
  labels: {app: batch}
spec:
  schedulerName: berth
  containers:
    - name: main
      image: busybox
      resources:
        requests: {cpu: "1"}
      ports: [{containerPort: 8080, hostPort: 8080}]
---
# Waits, although the node has six free CPUs.
apiVersion: v1
kind: Pod
metadata:
  name: too-big
  labels: {app: batch}
spec:
  schedulerName: berth
  containers:
    - name: main
      image: busybox
      resources:
        requests: {cpu: "3"}
