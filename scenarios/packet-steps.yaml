# Three training steps of Llama 3 70B on 128 GPUs, as packets, beside two jobs on the same leaves. The packets of steady
# states are skipped: see docs/concepts/skipping.md.
pools:
  main: {nodes: 24, node: dgx-h100}
topology: {kind: leaf-spine, nodes_per_leaf: 4, spines: 16}
fabric: {kind: infiniband, fidelity: packet}

workload:
  jobs:
    - id: llama
      gpus: 128
      nodes: [0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 16, 17, 20, 21]
      training: {model: llama3-70b, steps: 3, global_batch: 64, tp: 8, pp: 4}
    - {id: ring, gpus: 32, nodes: [3, 7, 11, 15], runtime: 12s, comm: {pattern: ring, share: 0.2, step: 1s}}
    - {id: experts, gpus: 32, nodes: [18, 19, 22, 23], runtime: 12s, comm: {pattern: all-to-all, share: 0.1, step: 600ms}}
