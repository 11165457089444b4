"""A cache of compiled kernels that may be damaged, full or read-only."""

import hashlib
import pickle
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps

_CHECKSUM_BYTES = hashlib.sha256().digest_size


class CheckedCache(FunctionCache):
    """Numba runs whatever machine code its cache holds. This one first checks that it is whole."""

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        stem = Path(self.cache_path, self._impl.filename_base)
        version = (numba.__version__, self._impl.locator.get_source_stamp())
        self._cache_file: Any = _Entries(stem, repr(version).encode())

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)


class _Entries:
    """A file for each signature and processor. With no index, writers need not take turns."""

    def __init__(self, stem: Path, version: bytes) -> None:
        self._stem, self._version = stem, version

    def load(self, key: object) -> object:
        with suppress(OSError):
            content = self._path(key).read_bytes()
            checksum, payload = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
            if checksum == self._checksum(payload):
                stored_key, compiled = pickle.loads(payload)
                return compiled if stored_key == key else None
        return None

    def save(self, key: object, compiled: object) -> None:
        path, payload = self._path(key), dumps((key, compiled))
        path.unlink(missing_ok=True)  # it may be another user's
        path.write_bytes(self._checksum(payload) + payload)

    def _path(self, key: object) -> Path:
        return Path(f"{self._stem}.{hashlib.sha256(repr(key).encode()).hexdigest()[:12]}.nbc")

    def _checksum(self, payload: bytes) -> bytes:
        return hashlib.sha256(self._version + self._stem.name.encode() + payload).digest()
