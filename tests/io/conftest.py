import json

import pytest
from PIL import Image


@pytest.fixture
def write(tmp_path):
    """Write files by relative name: text, bytes, JSON, or a 100 x 50 image for None."""

    def write_files(files):
        for name, content in files.items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                Image.new("L", (100, 50)).save(path)
            else:
                content = json.dumps(content) if isinstance(content, dict | list) else content
                path.write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path

    return write_files
