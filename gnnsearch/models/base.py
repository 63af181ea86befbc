"""What a model is."""

from gnnsearch.options import Registry, Searchable


class Model(Searchable):
    """A classifier of nodes or graphs."""


MODELS: Registry[Model] = Registry("gnnsearch.models")
