import sys

from tests.support import run


def test_a_process_that_may_use_one_core_counts_one():
    code = "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])\n"
    code += "from paraspark.core.machine import usable_cores; print(usable_cores())"
    assert run(sys.executable, "-c", code).strip() == "1"
