# For a second kube-scheduler on the control plane, with no extender, which places berth's own pods.
# It cannot be a second profile of the first, because extenders apply to every profile.
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
clientConnection:
  kubeconfig: /etc/kubernetes/scheduler.conf
leaderElection:
  resourceNamespace: berth-system
  resourceName: berth-bootstrap
profiles:
  - schedulerName: berth-bootstrap
