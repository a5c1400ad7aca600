# The key that signs guards. It is a Secret of its own, since a node may read the whole of any Secret that its pods use.
- {op: add, path: /spec/template/spec/containers/0/args/-, value: --guard-key-file=/etc/berth/guard/key}
- op: add
  path: /spec/template/spec/containers/0/volumeMounts/-
  value: {name: guard, mountPath: /etc/berth/guard, readOnly: true}
- op: add
  path: /spec/template/spec/volumes/-
  value: {name: guard, secret: {secretName: berth-guard-key, defaultMode: 0440}}
