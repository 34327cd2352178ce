"""The training loop. It needs no Ray: where torch.distributed is set up, each process takes a slice of each batch."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist
import torch.nn.functional as F
from torch import Tensor, nn

from khulasa.engine.prompt import Prompter
from khulasa.records.errors import KhulasaError
from khulasa.training.checkpoint import Checkpoint
from khulasa.training.examples import Example
from khulasa.training.heads import zero_pruned
from khulasa.training.network import padded
from khulasa.training.settings import TrainSettings

PROGRESS = "progress.pt"
_NEW_WEIGHTS_RATE = 3.0
_SHAPE_MULTIPLE = 8  # fewer distinct shapes, so the matrix kernels are built fewer times


@dataclass
class Progress:
    """The run so far: the loss of each step, and the validation ROUGE after each epoch."""

    steps: int
    losses: list[float] = field(default_factory=list)
    rouges: list[float] = field(default_factory=list)
    epoch_ends: list[int] = field(default_factory=list)


def fit(
    checkpoint: Checkpoint,
    epochs: Sequence[Sequence[Sequence[Example]]],
    settings: TrainSettings,
    validate: Callable[[Checkpoint], float],
    on_step: Callable[[Progress], None] = lambda _: None,
) -> Progress:
    """Train on each epoch's batches, and leave the epoch with the best ROUGE in `settings.out`."""
    device = torch.device("cuda", torch.cuda.current_device()) if torch.cuda.is_available() else torch.device("cpu")
    rank, workers = (dist.get_rank(), dist.get_world_size()) if dist.is_initialized() else (0, 1)
    network: nn.Module = checkpoint.network().to(device)
    optimizer = _optimizer(checkpoint, settings)
    progress = _resume(settings.out, network, optimizer) or Progress(steps=sum(map(len, epochs)))
    parallel = nn.parallel.DistributedDataParallel(network) if workers > 1 else network
    prompter, saved_at, end = checkpoint.prompter(), time.monotonic(), 0

    for number, epoch in enumerate(epochs):
        end += len(epoch)
        if number < len(progress.rouges) or _stalled(progress.rouges, settings.patience):
            continue
        network.train()
        for batch in epoch[len(progress.losses) - (end - len(epoch)) :]:
            step = len(progress.losses)
            torch.manual_seed((settings.seed * progress.steps + step) * workers + rank)  # dropout survives a resume
            for group in optimizer.param_groups:
                group["lr"] = group["peak"] * _schedule(step, progress.steps, settings.warmup_share)
            # A worker with no example of a small batch repeats one at no weight, so that all join the reduction.
            mine = batch[rank::workers]
            with torch.autocast(device.type, torch.bfloat16, enabled=has_bf16(device)):
                loss = summed_loss(parallel, prompter, mine or batch[:1], device)
            loss = loss * bool(mine) / sum(len(example.target) for example in batch)
            (loss * workers).backward()
            norm = nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            if not math.isfinite(norm):
                raise KhulasaError(
                    f"the loss is no longer a number at step {step + 1}; {settings.out} keeps the last good "
                    "checkpoint. Lower --learning-rate."
                )
            optimizer.step()
            optimizer.zero_grad()
            zero_pruned(checkpoint)
            progress.losses.append(_summed(loss.item(), device))
            if rank == 0:
                if time.monotonic() - saved_at >= settings.save_every_s:
                    _save(settings.out, network, optimizer, progress)
                    saved_at = time.monotonic()
                on_step(progress)

        network.eval()
        progress.rouges.append(_summed(validate(checkpoint) if rank == 0 else 0.0, device))
        progress.epoch_ends.append(end)
        if rank == 0:
            if progress.rouges[-1] == max(progress.rouges):
                checkpoint.save(settings.out)
            _save(settings.out, network, optimizer, progress)
            on_step(progress)
    return progress


def summed_loss(network: nn.Module, prompter: Prompter, batch: Sequence[Example], device: torch.device) -> Tensor:
    """Cross-entropy, summed over the targets' tokens. A decoder-only model's prompt carries no loss."""
    sources, starts = zip(*(prompter.split(example.prompt) for example in batch), strict=True)
    written = [[start, *example.target[:-1]] for start, example in zip(starts, batch, strict=True)]
    log_probs = network(*padded(sources, device, _SHAPE_MULTIPLE), *padded(written, device))
    targets = torch.tensor([token for example in batch for token in example.target], device=device)
    return F.nll_loss(log_probs, targets, reduction="sum")


def has_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


def _optimizer(checkpoint: Checkpoint, settings: TrainSettings) -> torch.optim.Optimizer:
    groups: dict[tuple[float, float], list[Tensor]] = {}
    for name, parameter in checkpoint.model.named_parameters():
        new = checkpoint.manifest.copies and name.startswith(("decoder.", "copy."))
        peak = settings.learning_rate * (_NEW_WEIGHTS_RATE if new else 1)
        groups.setdefault((peak, settings.weight_decay if parameter.ndim > 1 else 0), []).append(parameter)
    options = [{"params": params, "peak": peak, "weight_decay": decay} for (peak, decay), params in groups.items()]
    return torch.optim.AdamW(options, betas=(0.9, 0.98), fused=True)


def _schedule(step: int, steps: int, warmup_share: float) -> float:
    """The share of the peak rate: up in a line, then down in a line."""
    warmup = max(1, round(steps * warmup_share))
    return min((step + 1) / warmup, (steps - step) / max(1, steps - warmup))


def _stalled(rouges: Sequence[float], patience: int) -> bool:
    return bool(rouges) and len(rouges) - 1 - rouges.index(max(rouges)) >= patience


def _summed(value: float, device: torch.device) -> float:
    total = torch.tensor(value, device=device)
    if dist.is_initialized():
        dist.all_reduce(total)
    return total.item()


def _save(out: Path, network: nn.Module, optimizer: torch.optim.Optimizer, progress: Progress) -> None:
    staged = out / f"{PROGRESS}.tmp"
    torch.save({"model": network.state_dict(), "optimizer": optimizer.state_dict(), **asdict(progress)}, staged)
    staged.replace(out / PROGRESS)


def _resume(out: Path, network: nn.Module, optimizer: torch.optim.Optimizer) -> Progress | None:
    if not (out / PROGRESS).exists():
        return None
    state: dict[str, Any] = torch.load(out / PROGRESS, map_location="cpu", weights_only=True)
    network.load_state_dict(state.pop("model"))
    optimizer.load_state_dict(state.pop("optimizer"))
    return Progress(**state)
