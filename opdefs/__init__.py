"""The op registry as data, the protobuf schemas, and the vocabulary that every other layer shares."""
