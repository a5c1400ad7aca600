# Books a port, some CPU and some memory for any pod labelled app=game.
apiVersion: scheduling.koordinator.sh/v1alpha1
kind: Reservation
metadata:
  name: game
spec:
  owners:
    - labelSelector:
        matchLabels: {app: game}
  allocateOnce: false
  ttl: 0s
  template:
    spec:
      schedulerName: berth
      containers:
        - ports: [{containerPort: 27960, hostPort: 27960}]
          resources:
            requests: {cpu: 500m, memory: 64Mi}
