"""What a handle refers to: the `K` of `Resource[K]` and `Variant[K]`. Public as `opwright.kinds`."""


class Variable:
    """A resource variable."""


class TensorArray:
    """A TensorArray resource."""


class Stack:
    """A stack resource."""


class Queue:
    """A queue resource."""


class LookupTable:
    """A lookup table resource."""


class Iterator:
    """A dataset iterator resource."""


class Dataset:
    """A dataset variant."""


class TensorList:
    """A TensorList variant."""


class Optional:
    """A variant that holds tensors or nothing."""
