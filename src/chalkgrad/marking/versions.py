"""What marks are made with, as each of them records it."""

import platform

import numpy as np

from chalkgrad import __version__
from chalkgrad.marks import Versions

VERSIONS = Versions(platform.python_version(), np.__version__, __version__)
