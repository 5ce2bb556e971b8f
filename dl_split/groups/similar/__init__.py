"""Find images that show the same picture or the same physical object."""

from dl_split.groups.similar.search import SimilarPairs, find_similar

__all__ = ["SimilarPairs", "find_similar"]
