"""Words that users type, which the command needs before any heavy library is loaded."""

from typing import Literal

Action = Literal["flag", "blank", "replace", "clip", "drop"]
Fill = Literal["safe", "estimate", "all", "none"]
Language = Literal["en", "zh"]

NORMAL_WORDS = frozenset({"normal", "0", "0.0", "no", "n", "false", "否", "正常"})
OUTLIER_WORDS = frozenset({"outlier", "1", "1.0", "yes", "y", "true", "是", "异常", "異常"})
