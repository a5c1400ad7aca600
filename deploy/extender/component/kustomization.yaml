apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components: [../serve]
resources: [rbac.yaml, kube-scheduler.yaml]
configMapGenerator:
  # Not the Lease's name, which kustomize would then give the same suffix in the Role.
  - name: berth-kube-scheduler-config
    namespace: berth-system
    files: [config.yaml]
    options:
      labels: {app.kubernetes.io/part-of: berth}
