# Written by `tenantsim calibrate`. A scenario uses it with `calibration: THIS_FILE`.
calibration_version: 1
gpus:
  h200:
    compute.calibrated_on: 43 timings of gemm, gemm_beside_collective, launch, memory_copy by tenantsim-probe, with a median error of 3.7%
    collectives.launch: 6.6us  # not determined
    collectives.network_launch: 2us  # not determined
    collectives.link_hop: 0.6us  # not determined
    collectives.network_hop: 2.7us  # not determined
    collectives.ramp: 0.577  # not determined
    collectives.link_efficiency: 0.794  # not determined
    collectives.nic_efficiency: 0.935  # not determined
    collectives.tree_rate: 41.4GB/s  # not determined
    collectives.pair_efficiency: 0.938  # not determined
    collectives.ll_rate: 45GB/s  # not determined
    collectives.switch_efficiency: 0.871  # not determined
    compute.launch: 2.87us  # ±15%
    compute.memory_efficiency: 0.862  # ±4.1%
    compute.matmul_efficiency: 0.775  # ±3.8%
    compute.matmul_ramp: 128  # not determined
    compute.overlap_cost: 0.216  # ±15%
# tenantsim calibration, checksum a8c9fe64
