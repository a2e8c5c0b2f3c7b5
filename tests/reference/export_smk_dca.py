"""Writes smk_dca.json: what the PyTorch reference makes of inputs that the Rust tests can make too.

Usage: python export_smk_dca.py FOLDER, where FOLDER holds the reference's smk_dca.py.
"""

import importlib
import json
import sys
from pathlib import Path

import numpy as np
import torch

SENSORS, ROWS, SAMPLES = 33, 301, 24


def noise(name, *shape):
    """Values in [-1, 1) from a hash of the name and the index."""
    salt = sum((position + 1) * byte for position, byte in enumerate(name.encode()))
    x = (np.arange(np.prod(shape), dtype=np.uint64) + np.uint64(1 + salt * 1_000_003)) * np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    return ((x >> np.uint64(40)) / 2**23 - 1).reshape(shape)


def arrays(net, of):
    """`of` each parameter under Foreshock's names, as rows x parts x columns."""
    order = [*range(SENSORS, SENSORS + 8), *range(SENSORS)]
    kans = [embed[1] for embed in net.embed]
    linear = {f"embed{index}": [embed[0]] for index, embed in enumerate(net.embed)}
    linear |= {"query": net.query, "key": net.key, "value": net.value, "film": net.film}
    linear |= {"fuse": net.encode[:1], "encode": net.encode[1:2], "decode": net.decode[:1], "output": net.decode[1:]}
    parts = {f"{name}.weight": [of(layer.weight).T for layer in layers] for name, layers in linear.items()}
    parts |= {f"{name}.bias": [of(layer.bias)[None] for layer in layers] for name, layers in linear.items()}
    parts["kan.base"] = [of(kan.base.weight).T for kan in kans]
    parts["kan.scale"] = [of(kan.scale)[..., 0].T for kan in kans]
    parts["kan.coefficients"] = [of(kan.coefficients).permute(2, 1, 0).flatten(0, 1) for kan in kans]
    parts["norm.affine"] = [torch.stack([of(norm.weight), of(norm.bias)]) for norm in net.norm]
    stacked = {name: torch.stack(tensors, 1) for name, tensors in parts.items()}
    return {name: array[..., order] if name.startswith("output") else array for name, array in stacked.items()}


def network(reference):
    net = reference.SmkDca().double()
    # Numbering the parameters shows where each lies in Foreshock's arrays.
    count = sum(parameter.numel() for parameter in net.parameters())
    torch.nn.utils.vector_to_parameters(torch.arange(count, dtype=torch.float64), net.parameters())
    values = torch.zeros(count, dtype=torch.float64)
    for name, numbers in arrays(net, torch.Tensor.detach).items():
        values[numbers.long()] = torch.tensor(noise(name, *numbers.shape) / 4)
    torch.nn.utils.vector_to_parameters(values, net.parameters())

    errors, latent = net(torch.tensor(2 * noise("features", ROWS, SENSORS + 8)).roll(-8, 1))
    loss = reference.loss(errors, latent)
    loss.backward()
    gradients = {
        name: {
            "rms": array.square().mean().sqrt().item(),
            "samples": array.flatten()[torch.arange(SAMPLES) * 7919 % array.numel()].tolist(),
        }
        for name, array in arrays(net, lambda parameter: parameter.grad).items()
    }
    return {"parameters": count, "errors": errors.tolist(), "loss": loss.item(), "gradients": gradients}


def features(reference):
    data = noise("sources", 260, 7) @ noise("mixing", 7, 7)
    fitted = reference.Features(data, components=3)
    return {"unmixing": fitted.unmixing.ravel().tolist(), "features": fitted(data)[:, 7:].ravel().tolist()}


if __name__ == "__main__":
    sys.path.insert(0, sys.argv[1])
    module = importlib.import_module("smk_dca")
    rounded = json.loads(
        json.dumps(network(module) | features(module)), parse_float=lambda text: float(f"{float(text):.8g}")
    )
    Path(__file__).with_name("smk_dca.json").write_text(json.dumps(rounded) + "\n")
