import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.servers import Server


@pytest.mark.skipif(sys.platform != "linux", reason="the kills are staged with fork")
@pytest.mark.parametrize("job", ["review", "import", "merge", "run", "migration"])
def test_forty_kills_lose_nothing_and_leave_nothing_half_done(job, tmp_path):
    with Server(lambda call: "Hello.") as server:
        ran = subprocess.run(
            [sys.executable, "-m", "tests.history.killing", job, "40", tmp_path, server.url],
            cwd=Path(__file__).parents[2],
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            capture_output=True,
            text=True,
        )
    assert ran.returncode == 0, ran.stderr
    assert json.loads(ran.stdout) == {"kills": 40}
