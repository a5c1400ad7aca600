# Under Aligned an owner has one reservation, and takes any shortfall from the node's free room.
# Try it: berthctl plan -f aligned.yaml
apiVersion: v1
kind: Node
metadata: {name: node1}
status:
  allocatable: {cpu: "8", memory: 16Gi, pods: "110"}
---
apiVersion: scheduling.koordinator.sh/v1alpha1
kind: Reservation
metadata: {name: four}
spec:
  allocatePolicy: Aligned
  allocateOnce: false
  owners:
    - labelSelector:
        matchLabels: {app: batch}
  template:
    spec:
      containers:
        - resources:
            requests: {cpu: "4"}
---
apiVersion: scheduling.koordinator.sh/v1alpha1
kind: Reservation
metadata: {name: three}
spec:
  allocatePolicy: Aligned
  allocateOnce: false
  owners:
    - labelSelector:
        matchLabels: {app: batch}
  template:
    spec:
      containers:
        - resources:
            requests: {cpu: "3"}
---
# Takes four, and the one free CPU.
apiVersion: v1
kind: Pod
metadata:
  name: spills
  labels: {app: batch}
spec:
  schedulerName: berth
  containers:
    - name: main
      image: busybox
      resources:
        requests: {cpu: "5"}
---
# Waits: it would need both reservations.
apiVersion: v1
kind: Pod
metadata:
  name: wide
  labels: {app: batch}
spec:
  schedulerName: berth
  containers:
    - name: main
      image: busybox
      resources:
        requests: {cpu: "7"}
