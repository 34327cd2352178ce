# `cuda`, not `auto`: a replica that cannot load CUDA fails, and never runs on the CPU in silence.
# Serve may build the application on any node, so the head gets these settings too.
- op: add
  path: /spec/rayClusterConfig/headGroupSpec/template/spec/containers/0/env/-
  value: {name: KHULASA_DEVICE, value: cuda}
- op: add
  path: /spec/rayClusterConfig/headGroupSpec/template/spec/containers/0/env/-
  value: {name: KHULASA_GPU_SHARE, value: "0.5"}
- op: add
  path: /spec/rayClusterConfig/workerGroupSpecs/0/template/spec/containers/0/env/-
  value: {name: KHULASA_DEVICE, value: cuda}
- op: add
  path: /spec/rayClusterConfig/workerGroupSpecs/0/template/spec/containers/0/env/-
  value: {name: KHULASA_GPU_SHARE, value: "0.5"}
- op: replace
  path: /spec/rayClusterConfig/workerGroupSpecs/0/template/spec/containers/0/resources
  value:  # two replicas to a pod
    requests: {cpu: "4", memory: 10Gi}
    limits: {cpu: "4", memory: 10Gi, nvidia.com/gpu: 1}
- op: add
  path: /spec/rayClusterConfig/workerGroupSpecs/0/template/spec/tolerations
  value: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
- {op: replace, path: /spec/rayClusterConfig/workerGroupSpecs/0/minReplicas, value: 1}
- {op: replace, path: /spec/rayClusterConfig/workerGroupSpecs/0/maxReplicas, value: 8}
