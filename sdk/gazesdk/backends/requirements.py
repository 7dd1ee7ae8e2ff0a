"""What a backend can lack, and the command that fixes it on this kind of machine."""

import platform

from gazesdk.errors import BackendError

_CUDA_ON_PATH = "PATH=/usr/local/cuda/bin:$PATH"
_JETSON_ONNX_RUNTIME = (
    "pip install onnxruntime, or the onnxruntime-gpu wheel made for your JetPack (only one of them)"
)
# What is missing: the fix on a desktop, and on a Jetson.
_FIXES = {
    "onnxruntime": ("pip install onnxruntime", _JETSON_ONNX_RUNTIME),
    "onnxruntime-gpu": (
        "pip uninstall -y onnxruntime && pip install onnxruntime-gpu",
        "pip uninstall -y onnxruntime, then install the onnxruntime-gpu wheel for your JetPack",
    ),
    "CUDA libraries": (
        "install the CUDA and cuDNN versions that onnxruntime-gpu was built for, where the "
        "system's loader finds them",
        "sudo apt install nvidia-jetpack",
    ),
    "TensorRT": (
        "pip install 'tensorrt>=10.3'",
        "sudo apt install nvidia-jetpack (6.1 or later), and make the virtual environment with "
        "--system-site-packages",
    ),
    "onnx": ("pip install onnx",) * 2,
    "pycuda": (f"{_CUDA_ON_PATH} pip install pycuda (it needs the CUDA toolkit)",) * 2,
    "cuda-bindings": ("pip install 'cuda-bindings==N.*', N being CUDA's major version",) * 2,
    "NVIDIA driver": (
        "install NVIDIA's driver until `nvidia-smi` works; start a container with --gpus all",
        "sudo usermod -aG video $USER and log in again; start a container with --runtime nvidia",
    ),
    "NVIDIA GPU": ("check `nvidia-smi` and CUDA_VISIBLE_DEVICES", "check CUDA_VISIBLE_DEVICES"),
}


def on_jetson() -> bool:
    return "tegra" in platform.release()


def missing(what: str, cause: object = None) -> BackendError:
    detail = f" ({cause})" if cause else ""
    return BackendError(f"{what} not available{detail}. To fix it: {_FIXES[what][on_jetson()]}")
