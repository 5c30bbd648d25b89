import os
import sys
import sysconfig

from hypothesis import settings

# Kernels and nbgrader's commands must come from this environment, whether or not it is activated.
os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")
# See chalkgrad.cli.main.
sys.modules.setdefault("rfc3987_syntax", None)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
