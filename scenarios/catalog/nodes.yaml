# Nodes that a pool can name: `node: dgx-h100`, or `node: {model: dgx-h100, nic_rate: 200Gbps}` to change one.
#
# `nics` counts the compute fabric's only. `gpu_link_rate` is one direction of NVLink; PCIe has the GPU's rate. The DGX
# figures are NVIDIA's published ones; the others are typical builds. Check them against your quote.
dgx-a100: {gpu: a100, gpus: 8, nics: 8, nic_rate: 200Gbps, gpu_link_rate: 300GB/s, cpus: 128, memory: 2TiB}
dgx-h100: {gpu: h100, gpus: 8, nics: 8, nic_rate: 400Gbps, gpu_link_rate: 450GB/s, cpus: 112, memory: 2TiB}
dgx-h200: {gpu: h200, gpus: 8, nics: 8, nic_rate: 400Gbps, gpu_link_rate: 450GB/s, cpus: 112, memory: 2TiB}
dgx-b200: {gpu: b200, gpus: 8, nics: 8, nic_rate: 400Gbps, gpu_link_rate: 900GB/s, cpus: 112, memory: 2TiB}
hgx-h100: {gpu: h100, gpus: 8, nics: 8, nic_rate: 400Gbps, gpu_link_rate: 450GB/s, cpus: 96, memory: 2TiB}
gb300-nvl72: {gpu: gb300, gpus: 4, nics: 4, nic_rate: 800Gbps, gpu_link_rate: 900GB/s, nvlink_gpus: 72, cpus: 144}
pcie-a100: {gpu: a100, gpus: 4, nics: 1, nic_rate: 200Gbps, nvlink_gpus: 1, cpus: 64, memory: 512GiB}
pcie-h100: {gpu: h100, gpus: 4, nics: 2, nic_rate: 200Gbps, nvlink_gpus: 1, cpus: 64, memory: 1TiB}
pcie-l40s: {gpu: l40s, gpus: 8, nics: 2, nic_rate: 200Gbps, nvlink_gpus: 1, cpus: 64, memory: 1TiB}
