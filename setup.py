"""The one thing that pyproject.toml cannot declare: the cffi extension."""

from setuptools import setup

setup(
    cffi_modules=["edge/voxpost/kernels/build.py:builder"],
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
