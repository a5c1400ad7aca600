apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: berth-agent
  namespace: berth-system
  labels: {app.kubernetes.io/name: berth-agent}
spec:
  # The agent has no probe. This way one that exits as it starts halts a rollout, and is not taken for ready.
  minReadySeconds: 5
  updateStrategy:
    rollingUpdate: {maxUnavailable: 10%}
  selector:
    matchLabels: {app.kubernetes.io/name: berth-agent}
  template:
    metadata:
      # By this label the scheduler knows that a node's report is due, and gives out none of its ports meanwhile.
      labels: {app.kubernetes.io/name: berth-agent}
    spec:
      hostNetwork: true # the agent reports the sockets of its own network namespace
      hostPID: true # BPF task iterators visit only the reader's process namespace
      automountServiceAccountToken: false
      enableServiceLinks: true # BERTH_SCHEDULER_SERVICE_HOST and _PORT
      priorityClassName: system-node-critical
      tolerations: [{operator: Exists}]
      nodeSelector: {kubernetes.io/os: linux}
      terminationGracePeriodSeconds: 10
      containers:
        - name: agent
          image: localhost/berth:dev
          imagePullPolicy: IfNotPresent
          command: [berth-agent]
          args:
            - --key-file=/etc/berth/key/key
            - --cgroup-root=/host/sys/fs/cgroup
          env:
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {memory: 256Mi}
          securityContext:
            runAsUser: 0 # Kubernetes gives added capabilities to no other user
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            seccompProfile: {type: RuntimeDefault}
            capabilities:
              drop: [ALL]
              add:
                - BPF # to load programs and make maps
                - PERFMON # for tracepoints and iterators, and to read kernel memory from them
                - NET_ADMIN # for the cgroup socket hooks
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: key, mountPath: /etc/berth/key, readOnly: true}
            - {name: cgroup, mountPath: /host/sys/fs/cgroup, readOnly: true}
      volumes:
        - {name: key, secret: {secretName: berth-key, defaultMode: 0400}}
        # The hooks attach to the node's root cgroup, which a container's own /sys/fs/cgroup does not show.
        - {name: cgroup, hostPath: {path: /sys/fs/cgroup, type: Directory}}
