"""ScatterAdd, ScatterNdAdd, ResourceScatterNdAdd and their siblings."""

from opwright.backends.algorithms.variable_scatter import COMBINERS, nd_kernel, slices_kernel
from opwright.backends.registry import kernel

for _name, _combiner in COMBINERS.items():
    kernel(f"Scatter{_name}", aliases=True)(slices_kernel(_combiner))
    if _name not in ("Mul", "Div"):
        kernel(f"ScatterNd{_name}", f"ResourceScatterNd{_name}", aliases=True)(nd_kernel(_combiner))
