# A team of 4 to 8 nodes: research and training share the cluster, each with a floor.
#   tenantsim plan FILE      the cheapest design that meets the objectives below
#   tenantsim topo FILE      what this one is made of, and its price
#   tenantsim compare FILE   the same jobs on four fabrics
duration: 28d

pools:
  main: {nodes: 6, node: dgx-h100}

topology: {kind: leaf-spine, nodes_per_leaf: 8}  # One switch of 64 ports holds up to 8 nodes.
fabric: {kind: roce}
scheduler: {policy: easy, reclaim_after: 30m}
storage: {write_rate: 20GB/s, read_rate: 40GB/s}
faults: {node_mtbf: 154d, repair: 4h, restart: 5m}

workload:
  load_gpus: 48  # The loads below are parts of this many GPUs, whatever is bought.
  checkpoint: {size_per_gpu: 14GB, every: 1h}

tenants:
  research:
    quota: {floor: 16}
    arrivals: {load: 0.3, max_gpus: 8, max_runtime: 8h}
  training:
    quota: {floor: 16}
    arrivals: {load: 0.2, sizes: [{gpus: 16, median: 2h, sigma: 0.6}]}
    comm: {pattern: ring, share: 0.25}

plan:
  objectives: {wait_p95: 1h, checkpoint_window: 60s}
  search: {nodes: [4, 5, 6, 7, 8], fabrics: [roce, infiniband], storage_rates: [20GB/s, 40GB/s]}

# Prices are the catalog's assumptions until you give your quotes. `tenantsim topo` lists the items' names.
# costs:
#   items: {main-node: {usd: 280000}}
