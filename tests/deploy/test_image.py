"""The image's scripts, in a folder laid out like the image's."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.command import TOPICWIRE, topicwire
from topicwire.operators.batch.options import ALGORITHMS

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the image's scripts are for Linux")


def write_script(path, line):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{line}\n")
    path.chmod(0o755)


@pytest.fixture
def image(tmp_path):
    return Path(shutil.copytree(Path(__file__).parents[2] / "deploy" / "image", tmp_path / "image"))


def launch(image, *arguments, supported=None, temporary="tmp", **options):
    """`supported` stands in for what glibc says of the CPU."""
    environment = os.environ | {"TMPDIR": str(image.parent / temporary)}
    if supported is not None:
        lines = [f"  x86-64-v{level}{' (supported, searched)' * (level <= supported)}" for level in (4, 3, 2)]
        write_script(image.parent / "glibc" / "ld.so", f"printf '%s\\n' {shlex.join(lines)}")
        environment["PATH"] = f"{image.parent / 'glibc'}:{environment['PATH']}"
    return subprocess.run([image / "topicwire", *arguments], env=environment, capture_output=True, text=True, **options)


@pytest.mark.parametrize(
    ("built", "supported", "chosen"),
    [
        ("x86-64-v4 x86-64-v3 generic", 4, "x86-64-v4"),
        ("x86-64-v4 x86-64-v3 generic", 3, "x86-64-v3"),
        ("x86-64-v4 x86-64-v3 generic", 2, "generic"),
        ("x86-64-v3 generic", 4, "x86-64-v3"),
    ],
)
def test_it_takes_the_fastest_kernels_that_were_built_and_can_run(image, built, supported, chosen):
    for cpu in built.split():
        (image / "kernels" / cpu).mkdir(parents=True)
        (image / "kernels" / cpu / "code").write_text(cpu)
    write_script(image.parent / "bin" / "topicwire", 'echo "$NUMBA_CPU_NAME,$(cat "$NUMBA_CACHE_DIR/code"),$1"')
    # A restarted container finds the last start's links.
    for _ in range(2):
        assert launch(image, "two words", supported=supported).stdout == f"{chosen},{chosen},two words\n"


def test_it_says_when_it_has_nowhere_to_write(image):
    result = launch(image, supported=2, temporary="image/topicwire")
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "is not writable" in result.stderr


@pytest.mark.long
@pytest.mark.timeout(1800)
def test_no_command_compiles_anything(image, tmp_path):
    write_script(image.parent / "bin" / "topicwire", f'exec {shlex.quote(TOPICWIRE)} "$@"')
    subprocess.run([image / "compile-kernels"], check=True)
    sample = topicwire("sample", 500).stdout
    for supported in (None, 2):
        result = launch(image, "label", "-", supported=supported, input="Oil prices climb\n")
        assert json.loads(result.stdout)["tokens"] == 3
    for algorithm in ALGORITHMS:
        options = "--state", tmp_path / algorithm, "--algorithm", algorithm, "--num-topics", "20"
        launch(image, "fit", "-", *options, input=sample, check=True)
    launch(image, "compare", "-", input=sample, check=True)
    for command in ("edit merge 0 1", "edit resize 10", "edit block oil"):
        launch(image, *command.split(), "--state", tmp_path / "gibbs", check=True)
    launch(image, "map", tmp_path / "srem", tmp_path / "gibbs", check=True)
    cached = [path for path in (image.parent / "tmp").rglob("*") if path.is_file()]
    assert cached
    assert all(path.is_symlink() for path in cached)
