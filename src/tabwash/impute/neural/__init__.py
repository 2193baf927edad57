"""Recurrent networks that fill gaps in series. Only `training` needs torch."""
