"""Turn categories into numbers."""

from typing import TYPE_CHECKING

from tabwash.core.catalogue import lazy_package

if TYPE_CHECKING:
    from tabwash.encode.one_hot import OneHot as OneHot
    from tabwash.encode.ordinal import Ordinal as Ordinal
    from tabwash.encode.target import Target as Target
    from tabwash.encode.n_grams import NGrams as NGrams
    from tabwash.encode.word2vec import Word2Vec as Word2Vec
else:
    __getattr__, __dir__, __all__ = lazy_package(__name__)
