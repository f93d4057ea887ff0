"""`python -m inference.detectors.export WEIGHTS FOLDER`: converts a detector for OpenVINO.

A process of its own, so that torch's memory is given back before any analysis starts.
"""

import json
import sys
from dataclasses import asdict
from pathlib import Path

import torch

from inference.detectors.cpu import GRAPH_FILE, HEAD_FILE, ov
from inference.detectors.networks import EXAMPLE_SHAPE, load_network
from inference.detectors.weights import first_line


def export(weights: Path, folder: Path) -> None:
    network = load_network(weights)
    example = torch.zeros(EXAMPLE_SHAPE, dtype=torch.uint8)
    with torch.no_grad():
        traced = torch.jit.trace(network, example, check_trace=False)
    graph = ov.convert_model(traced, example_input=example, input=[([-1, -1, -1, 3], ov.Type.u8)])
    folder.mkdir()
    ov.save_model(graph, folder / GRAPH_FILE, compress_to_fp16=False)
    (folder / HEAD_FILE).write_text(json.dumps(asdict(network.describe())))


if __name__ == "__main__":
    try:
        export(Path(sys.argv[1]), Path(sys.argv[2]))
    except Exception as error:  # The weights are the user's, and each library has its own ways to refuse them.
        sys.exit(first_line(error))
