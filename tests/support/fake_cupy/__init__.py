"""A strict stand-in for CuPy 14 that computes with NumPy, so that kernels are proved portable without a GPU.

Names, signatures and ufunc loops are read from the installed CuPy. Where CuPy's result is undefined, the stand-in
gives the one least like NumPy's, and where CuPy copies a host operand silently, it mostly refuses.
"""

from tests.support.fake_cupy.device import Copies
from tests.support.fake_cupy.modules import make_modules, make_namespace

__all__ = ["Copies", "make_modules", "make_namespace"]
