# berthctl plan -f examples/plan
apiVersion: v1
kind: Node
metadata:
  name: node-1
status:
  allocatable:
    cpu: 4
    memory: 8Gi
    pods: 110
---
apiVersion: scheduling.koordinator.sh/v1alpha1
kind: Reservation
metadata:
  name: ingress
spec:
  allocateOnce: false
  owners:
    - labelSelector:
        matchLabels:
          app: ingress
  template:
    spec:
      containers:
        - resources:
            requests:
              cpu: 1.5
          ports:
            - containerPort: 443
              hostPort: 443
---
apiVersion: v1
kind: Pod
metadata:
  name: ingress
  labels:
    app: ingress
spec:
  containers:
    - name: proxy
      image: proxy
      resources:
        requests:
          cpu: 1
      ports:
        - containerPort: 443
          hostPort: 443
---
apiVersion: v1
kind: Pod
metadata:
  name: batch
spec:
  nodeName: node-1
  containers:
    - name: job
      image: job
      resources:
        requests:
          cpu: 2
---
apiVersion: v1
kind: Pod
metadata:
  name: urgent
spec:
  priorityClassName: system-cluster-critical
  containers:
    - name: job
      image: job
      resources:
        requests:
          cpu: 2
---
apiVersion: v1
kind: Pod
metadata:
  name: stranger
spec:
  containers:
    - name: web
      image: web
      ports:
        - containerPort: 443
          hostPort: 443
