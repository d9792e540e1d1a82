#!/usr/bin/env python3
"""Times GEMMs, attention and whole training steps with PyTorch on GPU 0, as data that no fit has seen.

usage: pytorch_times.py OUT.json

It needs PyTorch 2.11 and CUDA, and takes about a minute. bench/kernel_error.py compares tenantsim with the result.
"""

import json
import random
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

HEAD = 128
VOCAB = 32_000
MICRO_BATCHES = 4
# By tenantsim's name for the generation. cuDNN's kernel uses Hopper's instructions, as FlashAttention-3 does.
BACKENDS = {"flash-2": SDPBackend.FLASH_ATTENTION, "flash-3": SDPBackend.CUDNN_ATTENTION}


class Run(NamedTuple):
    layers: int
    hidden: int
    ffn: int
    kv_heads: int
    seq: int
    micro_batch: int


# The layers of Llama models of about 1, 3, 8, 8, 13 and 70 billion parameters.
RUNS = [
    Run(6, 2048, 8192, 4, 2048, 8),
    Run(4, 3072, 8192, 8, 8192, 2),
    Run(4, 4096, 14336, 8, 4096, 2),
    Run(2, 4096, 14336, 8, 16384, 1),
    Run(3, 5120, 13824, 40, 2048, 4),
    Run(2, 8192, 28672, 8, 4096, 1),
]


def noise(*shape: int, scale: float = 1) -> torch.Tensor:
    return torch.randn(*shape, device="cuda", dtype=torch.bfloat16) * scale


def batch_s(work: Callable[[], object], calls: int) -> float:
    start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    work()
    start.record()
    for _ in range(calls):
        work()
    stop.record()
    stop.synchronize()
    return float(start.elapsed_time(stop)) / 1e3 / calls


def seconds(work: Callable[[], object], for_s: float) -> float:
    """The mean time of a call, over about `for_s` and after as long a warm-up."""
    calls = max(2, round(for_s / batch_s(work, 1)))
    batch_s(work, calls)
    return batch_s(work, calls)


def gemms() -> list[dict[str, Any]]:
    """Seeded shapes of linear layers. In the last 18, rows are 2, 4 or 8 bytes past a multiple of 16."""
    draw = random.Random(2)
    rows = []
    for index in range(58):
        m, n, k = (128 * round(2 ** draw.uniform(low, 7)) for low in (2, 4, 4))
        if index >= 40:
            n, k = n + 2 ** (index % 3), k + 2 ** (index % 3)
        product = partial(torch.matmul, noise(m, k), noise(n, k, scale=0.02).T)
        rows.append({"m": m, "n": n, "k": k, "seconds": seconds(product, 0.1)})
    return rows


def attend(query: torch.Tensor, key: torch.Tensor, value: torch.Tensor) -> torch.Tensor:
    return functional.scaled_dot_product_attention(query, key, value, is_causal=True, enable_gqa=True)


def attend_both_ways(inputs: list[torch.Tensor], gradient: torch.Tensor) -> None:
    torch.autograd.grad(attend(*inputs), inputs, gradient)


def attentions() -> list[dict[str, Any]]:
    """Causal attention, forward and backward, over 32,768 tokens and 32 heads."""
    rows = []
    for name, backend in BACKENDS.items():
        for seq in (2048, 4096, 8192, 16384):
            inputs = [noise(32768 // seq, seq, heads, HEAD).transpose(1, 2).requires_grad_() for heads in (32, 8, 8)]
            with sdpa_kernel(backend):
                time = seconds(partial(attend_both_ways, inputs, torch.randn_like(inputs[0])), 0.15)
            rows.append({"attention": name, "seq": seq, "tokens": 32768, "heads": 32, "seconds": time})
    return rows


class Trainer:
    """A Llama without rotary embeddings, in eager PyTorch: 16-bit weights and gradients, and fused Adam in 32 bits."""

    def __init__(self, run: Run) -> None:
        self.run = run
        width, narrow = run.hidden, run.kv_heads * HEAD
        shapes = [(width, width), (narrow, width), (narrow, width), (width, width)]
        shapes += [(run.ffn, width), (run.ffn, width), (width, run.ffn)]
        self.layers = [[noise(*shape, scale=0.02) for shape in shapes] for _ in range(run.layers)]
        self.embedding, self.output = (noise(VOCAB, width, scale=0.02) for _ in range(2))
        self.gain = noise(width, scale=0.02) + 1
        self.weights = [self.embedding, self.output, self.gain, *(each for layer in self.layers for each in layer)]
        self.masters = [weight.float() for weight in self.weights]
        for weight, master in zip(self.weights, self.masters, strict=True):
            weight.requires_grad_()
            master.grad = torch.zeros_like(master)
        self.adam = torch.optim.AdamW(self.masters, lr=1e-6, fused=True)

    def norm(self, state: torch.Tensor) -> torch.Tensor:
        return functional.rms_norm(state, (self.run.hidden,), self.gain)

    def loss(self) -> torch.Tensor:
        tokens = torch.randint(VOCAB, (2, self.run.micro_batch, self.run.seq), device="cuda")
        state = functional.embedding(tokens[0], self.embedding)
        for *into_heads, out_of_heads, gate, up, down in self.layers:
            normed = self.norm(state)
            heads = ((normed @ weight.T).unflatten(-1, (-1, HEAD)).transpose(1, 2) for weight in into_heads)
            state = state + attend(*heads).transpose(1, 2).flatten(2) @ out_of_heads.T
            normed = self.norm(state)
            state = state + (functional.silu(normed @ gate.T) * (normed @ up.T)) @ down.T
        return functional.cross_entropy((self.norm(state) @ self.output.T).flatten(0, 1), tokens[1].flatten())

    def step(self) -> None:
        for _ in range(MICRO_BATCHES):
            self.loss().backward()
        with torch.no_grad():
            for weight, master in zip(self.weights, self.masters, strict=True):
                master.grad.copy_(weight.grad)
                weight.grad = None
            self.adam.step()
            for weight, master in zip(self.weights, self.masters, strict=True):
                weight.copy_(master)


def steps() -> list[dict[str, Any]]:
    rows = []
    for run in RUNS:
        trainer = Trainer(run)
        shape = run._asdict() | {"heads": run.hidden // HEAD, "vocab": VOCAB, "micro_batches": MICRO_BATCHES}
        for name, backend in BACKENDS.items():
            with sdpa_kernel(backend):
                trainer.step()
                rows.append(shape | {"attention": name, "seconds": batch_s(trainer.step, 3)})
    return rows


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    torch.manual_seed(1)
    times: dict[str, Any] = {"gpu": torch.cuda.get_device_name(), "pytorch": torch.__version__}
    for measure in (gemms, attentions, steps):
        times[measure.__name__] = measure()
        Path(sys.argv[1]).write_text(json.dumps(times).replace("}, {", "},\n {") + "\n")


if __name__ == "__main__":
    main()
