"""Putting a checkpoint's files in place so that, at every moment, the earlier checkpoint or the new one is whole.

Only one file can be replaced in one step, so that file is the index. Its count of shards is part of every shard's
name, and it may count shards that hold nothing. When the new shards need the names of the earlier ones, they are
written under a higher count and the index is replaced. Then they are linked to their proper names, and the index is
replaced again.
"""

import contextlib
import dataclasses
import os
import shutil
from collections.abc import Callable, Iterator
from typing import BinaryIO

from opwright.opdefs.errors import DataLossError, NotFoundError, OpError, ResourceExhaustedError, UnimplementedError
from opwright.storage.atomic import sync
from opwright.storage.checkpoint_index import SHARD_SUFFIX, Index, index_path, shard_path
from opwright.storage.files import OpenPath, permitted, translate_os_errors


@contextlib.contextmanager
def create(path: str) -> Iterator[BinaryIO]:
    with open(path, "xb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


def duplicate(source: str, target: str) -> None:
    try:
        os.link(os.path.realpath(source), target)
    except OSError:  # Some file systems have no hard links, and none has them to another.
        with open(source, "rb") as original, create(target) as copy:
            shutil.copyfileobj(original, copy)


def commit(prefix: str, index: Index, create_shards: Callable[[list[str]], None], open_path: OpenPath | None) -> None:
    """`create_shards` makes the files at the paths that it is given, and may complete `index` as it does."""
    count = index.shard_count
    folder = os.path.dirname(permitted(index_path(prefix), open_path)) or "."

    def shard_paths(claimed_count: int) -> list[str]:
        return [permitted(shard_path(prefix, shard, claimed_count), open_path) for shard in range(count)]

    def publish(claimed_count: int, make_shards: Callable[[list[str]], None]) -> None:
        target, partial = (permitted(index_path(prefix) + suffix, open_path) for suffix in ("", ".partial"))
        shards = shard_paths(claimed_count)
        try:
            _remove(*shards, partial)
            make_shards(shards)
            with create(partial) as file:
                file.write(dataclasses.replace(index, shard_count=claimed_count).encode())
            for path in (*shards, partial):
                with contextlib.suppress(OSError):
                    shutil.copymode(target, path)
            sync(folder)
        except BaseException:
            _remove(*shards, partial)
            raise
        os.replace(partial, target)
        sync(folder)

    def link_to_staged(shards: list[str]) -> None:
        for staged, shard in zip(shard_paths(count + 1), shards, strict=True):
            duplicate(staged, shard)

    with translate_os_errors(prefix):
        os.makedirs(folder, exist_ok=True)
        if _stored_shard_count(prefix, open_path) == count:
            publish(count + 1, create_shards)
            publish(count, link_to_staged)
        else:
            publish(count, create_shards)
    remove_shards(prefix, open_path, keep_count=count)


def _stored_shard_count(prefix: str, open_path: OpenPath | None) -> int | None:
    try:
        return Index.read(prefix, open_path).shard_count
    except (NotFoundError, DataLossError, ResourceExhaustedError, UnimplementedError):
        return None


def _remove(*paths: str) -> None:
    for path in paths:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(path)


def remove_shards(prefix: str, open_path: OpenPath | None, keep_count: int | None = None) -> None:
    """Remove shards that no index lists, those of killed saves too. A save has succeeded whether or not they go."""
    folder, stem = os.path.split(prefix)
    with contextlib.suppress(OSError, OpError):
        for name in os.listdir(folder or "."):
            match = name.startswith(stem) and SHARD_SUFFIX.fullmatch(name, len(stem))
            if match and int(match[1]) != keep_count:
                _remove(permitted(os.path.join(folder, name), open_path))
