"""The model that training starts from, and that suggestions are made for."""

from dataclasses import replace

from paraspark.errors import UserError
from paraspark.legacy.judged_alignment import JudgedAlignment
from paraspark.legacy.scorer import VoteScorer, open_model
from paraspark.legacy.v2.cascade import Cascade
from paraspark.legacy.word_alignment import WordAlignment
from paraspark.model.folder import ModelFolder
from paraspark.model.opening import Locate, located
from paraspark.options.models import STARTING_MODEL, ModelOptions
from paraspark.progress import Progress


def open_start(asked: ModelOptions, progress: Progress, locate: Locate) -> VoteScorer:
    """At `--effort fast` it has lost its judge altogether, so a model made from it needs none."""
    with located(name := asked.model or STARTING_MODEL, locate) as path:
        folder = ModelFolder.read(path, name)
        if (kind := folder.description["recipe"]) != WordAlignment.name:
            raise UserError(
                f"{name} is a model of {kind}, which can't be adapted. Name {STARTING_MODEL}, "
                "builtin-1, or a model that train wrote."
            )
        scorer = open_model(folder, asked, progress)
    recipe, model = scorer.recipe, scorer.model
    assert isinstance(recipe, WordAlignment)
    assert model
    recipe = replace(recipe, mask=scorer.mask)
    if isinstance(recipe, JudgedAlignment) and not scorer.network:
        assert isinstance(model.vote, Cascade)
        recipe = replace(recipe, judge=None)
        model = replace(model, vote=replace(model.vote, summary_width=0))
    return replace(scorer, recipe=recipe, model=model)
