"""Mixed precision, for the transformers. Weights, pooling and losses stay in float32."""

from collections.abc import Callable

import torch
from torch import Tensor

_NATIVE_BFLOAT16 = (8, 0)  # the compute capability of Ampere


def half_type(device: torch.device, *, is_training: bool) -> torch.dtype | None:
    """float16 is the more exact, but only bfloat16 has the range to train without scaling the loss."""
    if device.type != "cuda":
        return None
    if not is_training:
        return torch.float16
    return torch.bfloat16 if torch.cuda.get_device_capability(device) >= _NATIVE_BFLOAT16 else None


def has_cpu_bfloat16() -> bool:
    """Whether the processor multiplies bfloat16 itself. Emulating it is slower than float32."""
    capabilities = torch.cpu.get_capabilities() if hasattr(torch.cpu, "get_capabilities") else {}
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))


def in_mixed_precision(compute: Callable[[], Tensor], device: torch.device, *, is_training: bool) -> Tensor:
    """A result that overflows is computed again in float32."""
    if (dtype := half_type(device, is_training=is_training)) is not None:
        with torch.autocast(device.type, dtype):
            result = compute()
        if result.isfinite().all():
            return result.float()
    return compute()
