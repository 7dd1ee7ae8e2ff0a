# Each target sets up what it needs in .venv. It takes Python and a C++17 compiler.
JETSON := $(findstring tegra,$(shell uname -r))
# ONNX Runtime has no build for a newer Python than this one. A Jetson keeps JetPack's.
WANTED_PYTHON := python$(if $(JETSON),3,$(shell cat .python-version))
PYTHON ?= $(shell $(WANTED_PYTHON) -c '' 2> /dev/null && echo $(WANTED_PYTHON) || echo python3)
VENV ?= .venv

BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --no-compile --disable-pip-version-check
BUILD_INPUTS := pyproject.toml CMakeLists.txt $(wildcard cpp_ext/* cpp_ext/bindings/*)
CPP_FILES := $(wildcard cpp_ext/*.cpp cpp_ext/*.h cpp_ext/bindings/* tests/cpp_ext/*.cpp)

.PHONY: demo test lint format check-wheel
.NOTPARALLEL:

demo: $(VENV)/.runtime
	$(BIN)/gazesdk demo

test: $(VENV)/.dev
	$(BIN)/python -m pytest -n auto --maxprocesses 4 --dist loadfile $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/clang-format --dry-run --Werror $(CPP_FILES)
	$(BIN)/lint-imports
	$(BIN)/mypy

format: $(VENV)/.dev
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format
	$(BIN)/clang-format -i $(CPP_FILES)

check-wheel:
	PYTHON=$(PYTHON) .ci/check-wheel

# A Jetson's OpenCV and TensorRT belong to the system's Python.
$(BIN)/pip:
	$(PYTHON) -m venv $(if $(JETSON),--system-site-packages) $(VENV)

$(VENV)/.runtime: $(BUILD_INPUTS) | $(BIN)/pip
	@echo "Installing gazesdk into $(VENV) ..."
	$(INSTALL) --editable .
	@$(complete_libraries)
	@touch $@

$(VENV)/.dev: $(BUILD_INPUTS) | $(BIN)/pip
	@echo "Installing gazesdk, PyTorch and the test tools into $(VENV) ..."
	$(INSTALL) --editable '.[dev]'
	@$(complete_libraries)
	@touch $@ $(VENV)/.runtime

ifdef JETSON
# JetPack has no ONNX Runtime, and its OpenCV works only with the major version of NumPy it came with.
complete_libraries = \
	$(BIN)/python -c 'import importlib.util as u; exit(not u.find_spec("onnxruntime"))' || \
	$(INSTALL) onnxruntime "$$($(PYTHON) -c 'import numpy; print(f"numpy=={numpy.__version__[0]}.*")')"
else
# OpenCV's usual build cannot be imported on a server or in a container without libGL.
complete_libraries = \
	$(BIN)/python -c 'import cv2' 2> /dev/null || { \
	echo "No desktop libraries here, so taking OpenCV's headless build." && \
	$(BIN)/python -m pip uninstall --quiet --quiet --yes opencv-python opencv-python-headless && \
	$(INSTALL) opencv-python-headless; }
endif
