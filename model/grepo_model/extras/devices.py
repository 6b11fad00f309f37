"""Whether work goes to the GPU."""

import ctypes
import io
import os
import sys
from contextlib import redirect_stdout
from functools import cache
from typing import Any

from grepo_indexer.errors import InputError

NO_GPU = "there is no NVIDIA GPU with a working driver: choose the device cpu or auto"
NO_CUDA_LIBRARIES = (
    "onnxruntime cannot start CUDA: run `pip install 'onnxruntime-gpu[cuda,cudnn]'` and check the "
    "driver, or choose the device cpu"
)
_CUDA, _CPU = "CUDAExecutionProvider", "CPUExecutionProvider"


class NoGpuError(InputError):
    """The device `cuda` cannot be used."""


@cache
def has_gpu() -> bool:
    """Asks NVIDIA's driver, which is there whichever packages are installed."""
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
        count = ctypes.c_int()
        failed = driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count))
    except (OSError, AttributeError):
        return False
    return not failed and count.value > 0


def has_onnx_gpu() -> bool:
    """The driver is asked last, since it is slow to start."""
    providers = _onnxruntime().get_available_providers
    if _CUDA not in providers():
        _load_cuda_libraries()  # Where CUDA is a plugin, only this lists it.
    return _CUDA in providers() and has_gpu()


def why_no_onnx_gpu() -> str | None:
    """With the remedy."""
    if not has_gpu():
        return NO_GPU
    if not has_onnx_gpu():
        return (
            "this onnxruntime is built for the CPU: run `pip uninstall onnxruntime` "
            "and `pip install --force-reinstall 'onnxruntime-gpu[cuda,cudnn]'`"
        )
    return None


def check_device(device: str) -> None:
    """That there is one. Which packages must be able to use it depends on the models."""
    if device == "cuda" and not has_gpu():
        raise refusal(NO_GPU)


def refusal(why: str) -> NoGpuError:
    return NoGpuError(f"the device is cuda, but {why}")


def open_session(model: bytes | str, *, gpu: bool = False) -> Any:
    """On one thread, which is the fastest for small inputs and sums in the same order each time."""
    if gpu and (why := why_no_onnx_gpu()):
        raise refusal(why)
    if gpu:
        _load_cuda_libraries()
    onnxruntime = _onnxruntime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(
        model,
        options,
        providers=[_CUDA, _CPU] if gpu else [_CPU],
        enable_fallback=False,  # Falling back prints to stdout, which may be a protocol's.
    )
    if gpu and _CUDA not in session.get_providers():
        raise refusal(NO_CUDA_LIBRARIES)
    return session


@cache
def _load_cuda_libraries() -> None:
    """Those from pip are on no search path. A build for the CPU loads none."""
    with redirect_stdout(io.StringIO()):  # It prints, and stdout may be a protocol's.
        _onnxruntime().preload_dlls()


def _onnxruntime() -> Any:
    # By default, onnxruntime stores a device id and reports its use to its makers.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    if os.environ["ORT_DISABLE_TELEMETRY"] == "1":  # It is read only by the first import.
        onnxruntime.disable_telemetry_events()
    return onnxruntime
