"""OMP_NUM_THREADS=1 python3 benchmarks/throughput.py: training speed beside one-thread PyTorch's, on PFNN's network.

It needs numpy and torch, and no Blender. Nothing else uses PyTorch.
"""

import sys
import time
from pathlib import Path

import numpy as np
import torch

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from core.engines.phased.networks import EXPERTS, WIDTH
from core.learn import products
from core.learn.adamw import AdamW
from core.learn.autodiff import elu, value_and_gradients
from core.learn.layers import MixtureOfExperts

SIZES = (65, WIDTH, WIDTH, 71)
BATCH = 128
STEPS = 200

rng = np.random.default_rng(0)
inputs, shares, answers = (rng.random((BATCH, size), np.float32) for size in (SIZES[0], EXPERTS, SIZES[-1]))
layers = [MixtureOfExperts(str(n), *SIZES[n : n + 2], EXPERTS) for n in range(3)]
weights = {name: array for layer in layers for name, array in layer.init_weights(rng).items()}
moments = {}

torch.set_num_threads(1)
linears = torch.nn.ModuleList(torch.nn.Linear(SIZES[n], EXPERTS * SIZES[n + 1]) for n in range(3))
optimiser = torch.optim.AdamW(linears.parameters(), 1e-3)


def our_step(step):
    def loss(given):
        values = inputs
        for n, layer in enumerate(layers):
            values = layer(given, elu(values) if n else values, shares)
        return ((values - answers) ** 2).mean()

    AdamW(1e-3).update(weights, moments, value_and_gradients(loss, weights)[1], step, STEPS)


def their_step(step):
    values = torch.from_numpy(inputs)
    for n, linear in enumerate(linears):
        options = linear(torch.nn.functional.elu(values) if n else values).view(BATCH, EXPERTS, -1)
        values = (options * torch.from_numpy(shares)[..., None]).sum(1)
    optimiser.zero_grad()
    ((values - torch.from_numpy(answers)) ** 2).mean().backward()
    torch.nn.utils.clip_grad_norm_(linears.parameters(), 1)
    optimiser.step()


def samples_a_second(take_step):
    take_step(0)
    began = time.process_time()
    for step in range(STEPS):
        take_step(step)
    return BATCH * STEPS / (time.process_time() - began)


theirs = samples_a_second(their_step)
print(f"PyTorch: {theirs:.0f} samples a second")
for name, has_blas in (("With numpy's BLAS", True), ("With none", False)):
    products.has_tuned_blas = lambda has_blas=has_blas: has_blas
    print(f"{name}: {samples_a_second(our_step) / theirs:.2f} of that")
