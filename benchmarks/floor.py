"""The least that any tool must do: read, hash and thumbnail each image with Pillow, on all cores."""

import hashlib
import io
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from PIL import Image


def read(file: str) -> tuple[str, bytes]:
    data = Path(file).read_bytes()
    image = Image.open(io.BytesIO(data))
    image.thumbnail((64, 64))
    return hashlib.sha256(data).hexdigest(), image.tobytes()


if __name__ == "__main__":
    files = [
        str(file) for file in Path(sys.argv[1]).rglob("*") if file.suffix.lower() in (".jpg", ".jpeg", ".png", ".bmp")
    ]
    with ProcessPoolExecutor() as pool:
        print(len(list(pool.map(read, files, chunksize=1 + len(files) // 200))))
