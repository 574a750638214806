"""The wheel and a git URL give a working product, away from the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def run(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


@pytest.mark.native
def test_the_demo_runs_from_a_wheel_built_from_a_git_url(tmp_path):
    if not (ROOT / ".git").exists() or not shutil.which("git"):
        pytest.skip("needs a git checkout")
    pip = (sys.executable, "-m", "pip")
    run(*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, f"git+file://{ROOT}")
    run(*pip, "install", "--no-deps", "--target", tmp_path / "site", *tmp_path.glob("*.whl"))
    installed = {path.name.split("-")[0] for path in (tmp_path / "site").iterdir()}
    assert installed == {"bin", "voxpost", "voxpost_tools"}
    # -S keeps the editable install out of reach, and leaves its libraries.
    libraries = [tmp_path / "site", sysconfig.get_path("purelib"), "/usr/lib/python3/dist-packages"]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(map(str, libraries))}
    demo = run(
        sys.executable, "-S", tmp_path / "site/bin/voxpost", "demo", cwd="/", env=environment
    )
    assert "held vowel" in demo
    for folder in ("models", "firmware_cfg", "systemd", "fixtures"):
        assert any((tmp_path / "site/voxpost/data" / folder).iterdir())
