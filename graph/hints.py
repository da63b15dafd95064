"""The static vocabulary of builders, operators and sessions. Nothing here acts at run time.

`Tensor` is named only in strings, so that `graph/tensor.py` can import this module.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol, SupportsIndex, TypeAlias, TypeVar, Union

import numpy as np

if TYPE_CHECKING:
    from opwright.graph.tensor import Tensor
    from opwright.opdefs.dtypes import String

_Scalar = TypeVar("_Scalar", bound=np.generic)
_Scalar_co = TypeVar("_Scalar_co", bound=np.generic, covariant=True)
_Item = TypeVar("_Item")


class Array(Protocol[_Scalar_co]):
    """An ndarray or a NumPy scalar."""

    @property
    def dtype(self) -> "np.dtype[_Scalar_co]": ...


# Finite, because with a recursive alias mypy takes a str for a sequence of numbers.
Nested: TypeAlias = _Item | Sequence[_Item | Sequence[_Item | Sequence[_Item | Sequence[_Item]]]]

# A value that has a dtype of its own.
Val: TypeAlias = Union["Tensor[_Scalar]", Array[_Scalar]]

# `In[dtype, literal]`: such a value, or Python literals that take the dtype of the tensors beside them.
In: TypeAlias = Val[_Scalar] | Nested[_Item]

DType: TypeAlias = Union[type[_Scalar], "np.dtype[_Scalar]"]

# What an index, a size or an axis may be besides a tensor. A list that holds tensors is packed.
Ints: TypeAlias = (
    Array["np.integer[Any]"]
    | int
    | Sequence[Nested[Union[int, "np.integer[Any]", "Tensor[np.int32]", "Tensor[np.int64]"]]]
)

Strings: TypeAlias = Union["Tensor[String]", Array["String | np.bytes_ | np.str_ | np.object_"], Nested[str | bytes]]

Lit: TypeAlias = complex | str | bytes

# None is an unknown rank, or in a sequence an unknown size.
ShapeLike: TypeAlias = Sequence[SupportsIndex | None] | None
