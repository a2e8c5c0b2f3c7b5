"""SMK-DCA in PyTorch, with the weights of a Foreshock model. The three branches run as one batch."""

import itertools
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from harness import BATCH_ROWS, TRAINING_ROWS, Array, Fitted, Harness, Result, agree, centred_spectra, readings
from torch import Tensor
from torch.nn import functional as F

WINDOW = CONTEXT = 200
WIDTH, GRID, BASES = 64, 5, 8
# Queries that share one block of keys.
BLOCK = 64


class Network:
    """The layers. Features are rows of four statistics, four singular values and the sensors."""

    def __init__(self, harness: Harness, model: Fitted) -> None:
        stored = {name.removeprefix("network/"): a for name, a in model.arrays.items() if name.startswith("network/")}
        self.weights = {name: harness.tensor(a).transpose(0, 1).contiguous() for name, a in stored.items()}
        sensors = len(model.about["sensors"])
        self.shares = harness.tensor(np.array([1 / 4] * 8 + [1 / sensors] * sensors))
        self.centres = harness.tensor(np.arange(-1, GRID + 2))[:, None]

    def linear(self, name: str, x: Tensor) -> Tensor:
        return torch.baddbmm(self.weights[f"{name}.bias"], x, self.weights[f"{name}.weight"])

    def kan_weights(self) -> Tensor:
        coefficients = (
            self.weights["kan.coefficients"].view(3, BASES, WIDTH, WIDTH) * self.weights["kan.scale"][:, None]
        )
        return torch.cat([self.weights["kan.base"], coefficients.flatten(1, 2)], 1)

    def enhance(self, features: Tensor, kan: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The enhanced streams, and each branch's queries, keys and values."""
        streams = features[None, :, 8:], features[None, :, :4], features[None, :, 4:8]
        x = torch.cat([self.linear(f"embed{index}", stream) for index, stream in enumerate(streams)])
        distance = ((x[:, :, None] + 1) * (GRID / 2) - self.centres).abs()
        basis = ((2 - distance).relu() ** 3 - 4 * (1 - distance).relu() ** 3) / 6
        own = torch.cat([F.silu(x), basis.flatten(2)], 2) @ kan
        return (
            own,
            self.linear("query", own),
            self.linear("key", own.roll(-1, 0)),
            self.linear("value", own.roll(-2, 0)),
        )

    def errors(self, features: Tensor, own: Tensor, attended: Tensor) -> tuple[Tensor, Tensor]:
        """Each row's index, and its latent code."""
        gain, shift = self.linear("film", attended).chunk(2, -1)
        affine = self.weights["norm.affine"]
        branches = F.layer_norm((1 + gain) * own + shift + attended, (WIDTH,)) * affine[:, :1] + affine[:, 1:]
        latent = self.linear("encode", self.linear("fuse", branches.transpose(0, 1).flatten(1)[None])).sigmoid()
        return (self.linear("output", self.linear("decode", latent))[0] - features) ** 2 @ self.shares, latent[0]

    def stretch(self, features: Tensor, kan: Tensor) -> tuple[Tensor, Tensor]:
        """Consecutive rows, which attend within themselves, in blocks so that the cost is linear."""
        own, queries, keys, values = self.enhance(features, kan)
        rows, spare = len(features), -len(features) % BLOCK
        queries = F.pad(queries, (0, 0, 0, spare)).view(3, -1, BLOCK, WIDTH)
        keys, values = (
            F.pad(x, (0, 0, CONTEXT - 1, spare)).unfold(1, BLOCK + CONTEXT - 1, BLOCK).mT.contiguous()
            for x in (keys, values)
        )
        query = torch.arange(rows + spare, device=features.device).view(1, -1, BLOCK, 1)
        key = query[:, :, :1] + torch.arange(1 - CONTEXT, BLOCK, device=features.device)
        visible = (key >= 0) & (key <= query) & (query - key < CONTEXT)
        attended = F.scaled_dot_product_attention(queries, keys, values, attn_mask=visible)
        return self.errors(features, own, attended.flatten(1, 2)[:, :rows])

    def loss(self, features: Tensor) -> Tensor:
        errors, latent = self.stretch(features, self.kan_weights())
        active = latent.mean(0).clamp(1e-6, 1 - 1e-6)
        return errors.mean() + 0.3 * (0.15 * (0.15 / active).log() + 0.85 * (0.85 / (1 - active)).log()).sum()


class Scorer:
    """From readings to scores. Unlike Foreshock, it finds no blame and takes no missing values."""

    def __init__(self, harness: Harness, model: Fitted) -> None:
        self.network, self.device = Network(harness, model), harness.device
        self.kan, self.limit = self.network.kan_weights(), float(model.limits()[0])
        self.mean, self.scale = model.scaling()
        self.projection, self.sums = ([*map(harness.tensor, model.affine(name))] for name in ("projection", "sums"))
        self.singular = harness.tensor(model.arrays["singular.scaling"])
        self.history = harness.tensor(model.arrays["history"][-(WINDOW + CONTEXT - 1) :])

    def standardised(self, rows: Array) -> Tensor:
        return torch.from_numpy(((rows - self.mean) * self.scale).astype(np.float32)).to(self.device)

    def statistics(self, z: Tensor) -> Tensor:
        return torch.addmm(self.sums[1], torch.addmm(self.projection[1], z, self.projection[0]) ** 2, self.sums[0])

    def spectra(self, windows: Tensor) -> Tensor:
        values: Tensor = torch.linalg.svdvals(windows - windows.mean(-2, keepdim=True))
        return values * self.singular[0] + self.singular[1]

    def features(self, z: Tensor) -> Tensor:
        """A row for each full window."""
        statistics = self.statistics(z)
        if self.device.type == "mps":
            spectra = self.spectra(statistics.unfold(0, WINDOW, 1).mT)
        else:
            spectra = centred_spectra(statistics, WINDOW) * self.singular[0] + self.singular[1]
        return torch.cat([statistics[WINDOW - 1 :], spectra, z[WINDOW - 1 :]], 1)

    def batch(self, mode: Callable[[Any], Any], chunk: int) -> Callable[[Array], Array]:
        """Scores rows, `chunk` at a time."""
        stretch = mode(lambda features: self.network.stretch(features, self.kan)[0][CONTEXT:] / self.limit)

        def score(rows: Array) -> Array:
            features = self.features(torch.cat([self.history, self.standardised(rows)]))
            parts = [stretch(features[first : first + CONTEXT + chunk]).cpu() for first in range(0, len(rows), chunk)]
            return np.asarray(torch.cat(parts))

        return score

    def live(self, mode: Callable[[Any], Any]) -> Callable[[Array], float]:
        """Scores one row at a time, with rings of statistics, keys and values."""
        recent = self.statistics(self.history)[-WINDOW:].clone()
        _, _, keys, values = self.network.enhance(self.features(self.history), self.kan)
        slot = torch.zeros(1, dtype=torch.int64, device=self.device)

        def step(z: Tensor) -> Tensor:
            statistics = self.statistics(z)
            recent.index_copy_(0, slot, statistics)
            features = torch.cat([statistics, self.spectra(recent)[None], z], 1)
            own, query, key, value = self.network.enhance(features, self.kan)
            keys.index_copy_(1, slot, key)
            values.index_copy_(1, slot, value)
            slot.copy_((slot + 1) % CONTEXT)
            attended = F.scaled_dot_product_attention(query[None], keys[None], values[None])[0]
            return self.network.errors(features, own, attended)[0]

        for state in (recent, keys, values, slot):
            torch._dynamo.mark_static_address(state)
        run = mode(step)
        return lambda row: float(run(self.standardised(row[None]))) / self.limit


def training_step(network: Network, mode: Callable[[Any], Any], features: Tensor) -> Callable[[], float]:
    optimiser = torch.optim.Adam([weight.requires_grad_() for weight in network.weights.values()], 1e-3, fused=True)
    loss = mode(network.loss)

    def step() -> float:
        optimiser.zero_grad()
        value = loss(features)
        value.backward()
        optimiser.step()
        return float(value.detach())

    return step


def time_samples(harness: Harness, push: Callable[[Array], float], rows: Array, expected: Array) -> float:
    agree("SMK-DCA on one sample", [push(row) for row in rows[:300]], expected[:300])
    endless = itertools.cycle(rows)
    return harness.time(lambda: push(next(endless)))


def compare(harness: Harness) -> Iterator[Result]:
    history, rows = readings(1, TRAINING_ROWS), readings(2, BATCH_ROWS)
    model = harness.fit("smk-dca", history, rows, "--epochs", 10)
    ours, scorer, modes = harness.method("smk-dca"), Scorer(harness, model), harness.modes()
    with torch.no_grad():
        peers = {name: time_samples(harness, scorer.live(mode), rows, model.scores) for name, mode in modes.items()}
        yield Result("SMK-DCA, one sample", ours["sample_seconds"][0], peers)
        peers = {}
        for (name, mode), chunk in itertools.product(modes.items(), (2048, BATCH_ROWS)):
            score = scorer.batch(mode, chunk)
            peers |= harness.race({f"{name}, chunks of {chunk}": partial(score, rows)}, model.scores)
        yield Result(f"SMK-DCA, {BATCH_ROWS} rows", BATCH_ROWS / ours["rows_per_second"], peers)
        features = scorer.features(scorer.standardised(history))
    peers = {name: harness.time(training_step(Network(harness, model), mode, features)) for name, mode in modes.items()}
    yield Result(f"SMK-DCA, a training step of {len(features)} rows", ours["step_seconds"], peers)
