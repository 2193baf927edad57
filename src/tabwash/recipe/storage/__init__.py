"""recipe.toml and fitted.zip, and the migrations of older formats."""
