"""GraphMAE (Hou et al., KDD 2022): an encoder of attributes and edges, pretrained by masking attributes."""

from functools import partial
from typing import Self

from gnnsearch.arrays import Arrays, digest, pack, unnest
from gnnsearch.data.graph import Graph, Outline
from gnnsearch.errors import NotApplicableError
from gnnsearch.features.base import FEATURES, Context, Feature, Fixed, Stage
from gnnsearch.features.cache import cached
from gnnsearch.features.masking.settings import Masking
from gnnsearch.features.memory import require_table
from gnnsearch.features.original import NO_ATTRIBUTES, attributes_of, matching_attributes


@FEATURES.register("graphmae")
class GraphMAE(Feature, Masking):
    """The codes of a frozen GCN that learned to rebuild hidden nodes' attributes from their neighbours'. It is
    pretrained on all of the dataset's nodes, without labels."""

    def adapted(self, outline: Outline) -> Self:
        if not outline.attributes:
            raise NotApplicableError(NO_ATTRIBUTES)
        require_table(self.name, outline.nodes + outline.attributes, "dim", self.dim, copies=8 + 2 * self.layers)
        return self

    def fit(self, graph: Graph, context: Context) -> Arrays:
        values = attributes_of(graph)
        inputs = {"graph": graph.structure_digest, "attributes": digest(pack("values", values)), "seed": context.seed}
        stage = Stage("graphmae", self.model_dump(include=set(Masking.model_fields)) | inputs | {"version": 1})

        def pretrain() -> Arrays:
            from gnnsearch.features.masking.pretraining import pretrained

            return pretrained(self, graph, values, context.seed, partial(context.store.progress, stage))

        return unnest("encoder", context.store.fetch(stage, pretrain))

    def compute(self, graph: Graph, fitted: Arrays, context: Context) -> Fixed:
        values = matching_attributes(graph, len(fitted["input/centre"]))

        def apply() -> Arrays:
            from gnnsearch.features.masking.pretraining import encode

            return {"codes": encode(self, graph, values, fitted)}

        inputs = digest(fitted | pack("values", values))
        return Fixed(cached("graphmae-codes", graph, context, apply, version=1, inputs=inputs)["codes"])
