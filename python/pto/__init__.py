"""Write, verify, compile, run and tune PTO tile kernels. See docs/python.md."""

from . import math as math
from . import ops as ops
from ._arrays import strided as strided
from ._autotune import Autotuner as Autotuner
from ._autotune import Trial as Trial
from ._autotune import autotune as autotune
from ._diagnostics import Error as Error
from ._diagnostics import KernelWarning as KernelWarning
from ._kernel import Kernel as Kernel
from ._kernel import Parameter as Parameter
from ._kernel import compile as compile
from ._language.function import KernelFunction as KernelFunction
from ._language.function import constexpr as constexpr
from ._language.function import kernel as kernel
from ._language.handles import *
from ._language.scalars import *
from ._launch import Figures as Figures
from ._source import insert_sync as insert_sync
from ._source import verify as verify
from .ops import *
