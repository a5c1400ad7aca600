# All of berth. The key Secret is not here: `make deploy` makes it, and docs/install.md shows how to do so by hand.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [crd.yaml, base]
