import platform
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from gazesdk._native import KERNELS


def needs(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(bool(missing), reason=f"needs {' and '.join(missing)} on PATH")


def largest_errors(folder, settings, emulator=()):
    for command in (
        ["cmake", "-S", Path(__file__).parent, "-B", folder, *[f"-DCMAKE_{s}" for s in settings]],
        ["cmake", "--build", folder],
        [*emulator, folder / "check_kernels"],
    ):
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
    rows = [line.split() for line in done.stdout.splitlines()]
    assert max(int(warp_levels) for _, _, warp_levels in rows) <= 2
    return {name: float(dct_error) for name, dct_error, _ in rows}


@needs("cmake")
def test_every_kernel_under_address_and_undefined_behaviour_sanitizers(tmp_path):
    flags = "-O1 -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all"
    errors = largest_errors(tmp_path, [f"CXX_FLAGS={flags}"])
    assert set(errors) == {"wide", *KERNELS}
    assert max(errors.values()) < 1e-3


@needs("cmake", "aarch64-linux-gnu-g++", "qemu-aarch64")
def test_neon_on_an_emulated_jetson_cpu(tmp_path):
    settings = [
        "SYSTEM_NAME=Linux",
        "SYSTEM_PROCESSOR=aarch64",
        "CXX_COMPILER=aarch64-linux-gnu-g++",
        "BUILD_TYPE=Release",
    ]
    emulator = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-cpu", "cortex-a76"]
    errors = largest_errors(tmp_path, settings, emulator)
    assert set(errors) == {"wide", "neon", "plain"}
    assert max(errors.values()) < 1e-3


@needs("g++")
def test_the_plain_kernel_is_standard_cpp(repository):
    flags = ["-std=c++17", "-pedantic-errors", "-fsyntax-only", "-DLANES=1"]
    sources = repository.glob("cpp_ext/*_kernel.cpp")
    done = subprocess.run(["g++", *flags, *sources], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@needs("qemu-x86_64")
@pytest.mark.skipif(platform.machine() != "x86_64", reason="emulates an older x86 CPU")
def test_the_installed_module_runs_on_a_cpu_without_avx():
    from gazesdk import _native

    # Without NumPy, whose own wheels may need a newer CPU.
    script = (
        f"import sys; sys.path.insert(0, {str(Path(_native.__file__).parent)!r}); import _native\n"
        "out = memoryview(bytearray(4)).cast('f', (1, 1, 1, 1))\n"
        "_native.Selection([0]).transform(memoryview(b'\\x10' * 64).cast('B', (1, 8, 8, 1)), out)\n"
        "print(*_native.KERNELS, round(out[0, 0, 0, 0]))"
    )
    command = ["qemu-x86_64", "-cpu", "Nehalem", sys.executable, "-S", "-c", script]
    assert subprocess.check_output(command, text=True).split() == ["sse2", "plain", "128"]
