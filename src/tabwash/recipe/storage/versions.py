"""The stored format, which recipe.toml and fitted.zip share."""

from tabwash.core.errors import InputError

FORMAT = 2


def check_readable(what: str, format: int, version: object) -> None:
    if format > FORMAT:
        writer = f", written by tabwash {version}" if isinstance(version, str) else ""
        raise InputError(f"{what} has format {format}{writer}, and this tabwash reads up to {FORMAT}. Upgrade tabwash.")
