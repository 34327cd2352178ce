- {op: test, path: /spec/rayClusterSpec/headGroupSpec/template/spec/containers/0/env/0/name, value: PRECISION}
- {op: replace, path: /spec/rayClusterSpec/headGroupSpec/template/spec/containers/0/env/0/value, value: fp16}
- op: add
  path: /spec/rayClusterSpec/headGroupSpec/template/spec/containers/0/resources/limits/nvidia.com~1gpu
  value: 1
- op: add
  path: /spec/rayClusterSpec/headGroupSpec/template/spec/tolerations
  value: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
