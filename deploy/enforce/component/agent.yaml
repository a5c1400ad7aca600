- {op: add, path: /spec/template/spec/containers/0/args/-, value: --enforce}

# Only the public half of the guard key goes to the nodes.
- {op: add, path: /spec/template/spec/containers/0/args/-, value: --guard-public-key=/etc/berth/guard/key}
- op: add
  path: /spec/template/spec/containers/0/volumeMounts/-
  value: {name: guard, mountPath: /etc/berth/guard, readOnly: true}
- op: add
  path: /spec/template/spec/volumes/-
  value: {name: guard, secret: {secretName: berth-guard-public-key, defaultMode: 0400}}

# To write ip_local_reserved_ports, as a container's own /proc/sys is read-only.
- {op: add, path: /spec/template/spec/containers/0/args/-, value: --ipv4-sysctl-dir=/host/ipv4}
- op: add
  path: /spec/template/spec/containers/0/volumeMounts/-
  value: {name: ipv4, mountPath: /host/ipv4}
- op: add
  path: /spec/template/spec/volumes/-
  value: {name: ipv4, hostPath: {path: /proc/sys/net/ipv4, type: Directory}}

# To remember through a crash which of its entries are berth's.
- op: add
  path: /spec/template/spec/containers/0/volumeMounts/-
  value: {name: state, mountPath: /run/berth}
- op: add
  path: /spec/template/spec/volumes/-
  value: {name: state, hostPath: {path: /run/berth, type: DirectoryOrCreate}}
