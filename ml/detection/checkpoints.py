"""A training run's state on disk, so that an interrupted run goes on from where it stopped."""

import hashlib
from collections import defaultdict
from time import monotonic

from safetensors import SafetensorError, safe_open
from torch import Tensor, nn
from torch.optim import Optimizer

from ml.detection.interface import Training
from ml.detection.weights import read_weights, write_tensors

INTERVAL_S = 30.0


class Checkpoint:
    """Exact, provided that each step takes its random numbers and its rate from its own number."""

    def __init__(self, run: Training, steps: int, network: nn.Module, optimiser: Optimizer) -> None:
        self._path, self._network, self._optimiser = run.checkpoint, network, optimiser
        self._written_at = monotonic()
        digest = hashlib.sha256(f"{steps} {run.card.model_dump_json()}".encode())
        for image in run.images:
            digest.update(image.points.xy.tobytes() + image.points.kind.tobytes())
            digest.update(repr((image.region, image.kinds)).encode())
        self._run = digest.hexdigest()

    def resume(self) -> int:
        """The number of steps already taken: 0 unless the file is a sound one of this very run."""
        if self._path is None or not self._path.exists():
            return 0
        try:
            with safe_open(self._path, framework="pt") as file:
                about = file.metadata() or {}
        except SafetensorError:
            return 0
        if about.get("run") != self._run:
            return 0
        owners: dict[str, dict[str, Tensor]] = defaultdict(dict)
        for key, tensor in read_weights(self._path).items():
            owner, name = key.split("/")
            owners[owner][name] = tensor
        self._network.load_state_dict(owners.pop("network"))
        groups = self._optimiser.state_dict()["param_groups"]
        parameters = [one for group in self._optimiser.param_groups for one in group["params"]]
        # Fused optimisers assume that a moment is laid out in memory as its parameter is.
        state = {
            int(index): {
                name: _laid_out_like(parameters[int(index)], tensor)
                for name, tensor in moments.items()
            }
            for index, moments in owners.items()
        }
        self._optimiser.load_state_dict({"state": state, "param_groups": groups})
        return int(about["step"])

    def keep(self, step: int) -> None:
        """Call after every step. It writes only now and then."""
        if self._path is None or monotonic() - self._written_at < INTERVAL_S:
            return
        owners = {"network": self._network.state_dict(), **self._optimiser.state_dict()["state"]}
        tensors = {
            f"{owner}/{name}": tensor
            for owner, named in owners.items()
            for name, tensor in named.items()
        }
        write_tensors(self._path, tensors, {"run": self._run, "step": str(step)})
        self._written_at = monotonic()


def _laid_out_like(parameter: Tensor, tensor: Tensor) -> Tensor:
    return parameter.detach().clone().copy_(tensor) if tensor.shape == parameter.shape else tensor
