apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components: [../serve]
resources: [rbac.yaml, kube-scheduler.yaml]
configMapGenerator:
  - name: berth-kube-scheduler
    namespace: berth-system
    files: [config.yaml]
    options:
      labels: {app.kubernetes.io/part-of: berth}
