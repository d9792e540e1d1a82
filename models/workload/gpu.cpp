#include "models/workload/gpu.hpp"

namespace tenantsim {

void GpuSpec::declare(Parameters& p) {
  p.add("like", like, "a GPU of the catalog, which fills in the keys left out; by default the one of this name");
  p.add("tflops", tflops, "its peak for dense 16-bit matrices").between(0.001, 1e6).required_unless(like.has_value());
  p.add("sms", sms, "streaming multiprocessors").between(1, 100'000).required_unless(like.has_value());
  p.add("memory", memory,
        "what a training job has to fit in, as nvidia-smi reports it; a data sheet's 80 GB is about 80GiB")
      .at_least(Bytes{1})
      .required_unless(like.has_value());
  p.add("memory_rate", memory_rate, "of that memory").at_least(Rate{1e6}).required_unless(like.has_value());
  p.add("link_rate", link_rate, "one direction of its NVLink, for nodes that state no gpu_link_rate")
      .at_least(Rate{1e6})
      .required_unless(like.has_value());
  p.add("pcie_rate", pcie_rate, "one direction of its PCIe slot, for nodes that state no pcie_rate")
      .at_least(Rate{1e6});
  p.add("link_reduces", link_reduces, "its NVLink switch can add up (NVLS)");
  p.add("mig", mig, "it can be cut into MIG instances, of seven compute and eight memory slices");
  p.add("compute", compute, "how near its kernels come to these figures");
  p.add("collectives", collectives, "how near its collectives come to its links' figures");
}

}  // namespace tenantsim
