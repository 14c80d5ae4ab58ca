"""Converts one of Swarm's pre-trained models, a pickle of Keras's get_weights(), for swarm-sim.

Opening a pickle runs whatever code it holds, so give this only a file that you trust.
"""

import argparse
import pickle
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

# By the number of arrays: the places of the layers with weights in the torch.nn.Sequential.
POSITIONS = {6: [0, 2, 4], 12: [1, 3, 6, 8, 12, 14]}


def converted(arrays: list[np.ndarray]) -> dict[str, np.ndarray]:
    tensors = {}
    channels = None
    layers = zip(POSITIONS[len(arrays)], arrays[::2], arrays[1::2], strict=True)
    for position, kernel, bias in layers:
        outputs = kernel.shape[-1]
        if kernel.ndim == 4:
            weight, channels = kernel.transpose(3, 2, 0, 1), outputs
        elif channels:
            # Keras flattens an image pixel by pixel, and PyTorch channel by channel.
            weight = kernel.reshape(-1, channels, outputs).transpose(2, 1, 0).reshape(outputs, -1)
            channels = None
        else:
            weight = kernel.T
        tensors[f"{position}.weight"] = np.ascontiguousarray(weight, np.float32)
        tensors[f"{position}.bias"] = np.ascontiguousarray(bias, np.float32)
    return tensors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pickle", type=Path)
    path = parser.parse_args().pickle
    destination = path.with_suffix(".safetensors")
    if destination.exists():
        parser.error(f"{destination} exists already; remove it first")
    if not path.is_file():
        parser.error(f"there is no file {path}")
    arrays = pickle.loads(path.read_bytes())
    if not isinstance(arrays, list) or len(arrays) not in POSITIONS:
        parser.error(f"{path}: expected the 6 arrays of the MNIST network, or the 12 for CIFAR")
    save_file(converted(arrays), destination)
    print(f"Saved {destination}")


if __name__ == "__main__":
    main()
