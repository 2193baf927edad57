import json
from pathlib import Path

from tabwash.recipe.storage.codec import Decoder, pack

FORMAT_1 = Path(__file__).with_name("format-1")


def reloaded(step):
    """As a fitted file would give it back."""
    arrays = []
    packed = json.dumps(pack(step, arrays), allow_nan=False)
    return Decoder([array.copy() for array in arrays]).unpack(json.loads(packed))
