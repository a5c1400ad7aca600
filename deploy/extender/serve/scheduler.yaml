- {op: add, path: /spec/template/spec/containers/0/args/-, value: "--extender=:7423"}
- {op: add, path: /spec/template/spec/containers/0/args/-, value: --extender-cert-file=/etc/berth/extender/tls.crt}
- {op: add, path: /spec/template/spec/containers/0/args/-, value: --extender-key-file=/etc/berth/extender/tls.key}
- {op: add, path: /spec/template/spec/containers/0/args/-, value: --extender-client-ca-file=/etc/berth/extender/ca.crt}
- op: add
  path: /spec/template/spec/containers/0/ports/-
  value: {name: extender, containerPort: 7423}
- op: add
  path: /spec/template/spec/containers/0/volumeMounts/-
  value: {name: extender, mountPath: /etc/berth/extender, readOnly: true}
- op: add
  path: /spec/template/spec/volumes/-
  value: {name: extender, secret: {secretName: berth-extender, defaultMode: 0440}}
