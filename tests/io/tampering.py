"""Change a saved model as a hostile hand might."""

import json
from functools import reduce
from operator import getitem

import numpy as np
import pytest

import fasthough


def read_arrays(path):
    with np.load(path, allow_pickle=False) as file:
        return dict(file)


def with_array(arrays, name, edit):
    """Without an `edit`, the array is removed."""
    rest = {key: array for key, array in arrays.items() if key != name}
    return rest | ({name: edit(arrays[name])} if edit else {})


def with_field(arrays, field, value):
    header = json.loads(arrays["header"].tobytes())
    *parents, last = (int(key) if key.isdigit() else key for key in field.split("."))
    reduce(getitem, parents, header)[last] = value
    return arrays | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)}


def assert_refused(path, cause):
    with pytest.raises(ValueError, match=cause) as refusal:
        fasthough.load(path)
    assert str(path) in str(refusal.value)
