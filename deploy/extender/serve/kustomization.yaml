# Turns berth's extender on. Both ways of running kube-scheduler with it build on this.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [service.yaml]
patches:
  - {path: scheduler.yaml, target: {kind: Deployment, name: berth-scheduler}}
