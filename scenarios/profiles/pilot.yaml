# A pilot of 2 to 4 nodes: one team tries things out, and now and then fine-tunes on two nodes.
#   tenantsim plan FILE      the cheapest design that meets the objectives below
#   tenantsim topo FILE      what this one is made of, and its price
#   tenantsim compare FILE   the same jobs on four fabrics
duration: 28d

pools:
  main: {nodes: 3, node: dgx-h100}

topology: {kind: leaf-spine}  # One switch holds it all.
fabric: {kind: roce}
scheduler: {policy: easy}
storage: {write_rate: 10GB/s, read_rate: 20GB/s}

workload:
  load_gpus: 24  # The loads below are parts of this many GPUs, whatever is bought.
  checkpoint: {size_per_gpu: 14GB, every: 1h}

tenants:
  experiments:
    arrivals: {load: 0.3, max_gpus: 8, max_runtime: 4h}
  fine-tuning:
    arrivals: {load: 0.1, sizes: [{gpus: 16, median: 1h, sigma: 0.5}]}
    comm: {pattern: ring, share: 0.2}

plan:
  objectives: {wait_p95: 2h, checkpoint_window: 60s}
  search: {nodes: [2, 3, 4], fabrics: [roce, infiniband], storage_rates: [10GB/s, 20GB/s]}

# Prices are the catalog's assumptions until you give your quotes. `tenantsim topo` lists the items' names.
# costs:
#   items: {main-node: {usd: 280000}}
