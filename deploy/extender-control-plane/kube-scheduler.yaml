# For the cluster's own kube-scheduler, as its --config.
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
clientConnection:
  kubeconfig: /etc/kubernetes/scheduler.conf
# Nodes are sampled before an extender sees them, and the sample could miss a pod's reservation.
percentageOfNodesToScore: 100
extenders:
  # The control plane has no cluster DNS: put the address of the Service berth-extender here.
  - urlPrefix: https://CLUSTER_IP:7423/extender
    filterVerb: filter
    prioritizeVerb: prioritize
    preemptVerb: preempt
    bindVerb: bind
    # One point from berth then counts for 10,000, which is more than all of kube-scheduler's own scores together.
    weight: 1000
    nodeCacheCapable: true
    # While berth is down, pods wait. They are not placed blind.
    ignorable: false
    httpTimeout: 30s
    enableHTTPS: true
    tlsConfig:
      serverName: berth-extender
      caFile: /etc/kubernetes/berth/ca.crt
      certFile: /etc/kubernetes/berth/tls.crt
      keyFile: /etc/kubernetes/berth/tls.key
