"""The model that training starts from, and that suggestions are made for."""

from collections.abc import Callable
from dataclasses import replace

from paraspark.errors import UserError
from paraspark.frozen.v2.cascade import Cascade
from paraspark.models.judged_alignment import JudgedAlignment
from paraspark.models.model import Model
from paraspark.models.opening import open_scorer
from paraspark.models.scorer import Scorer
from paraspark.models.word_alignment import WordAlignment
from paraspark.options.models import ModelOptions
from paraspark.progress import Progress


def open_start(asked: ModelOptions, progress: Progress, load: Callable[[str], Model]) -> Scorer:
    """At `--effort fast` it has lost its judge altogether, so that its offspring need none."""

    def adaptable(name: str) -> Model:
        if (model := load(name)).recipe != WordAlignment.name:
            raise UserError(
                f"{name} is a model of {model.recipe}, which can't be adapted. Name a built-in "
                "model, or one that train wrote."
            )
        return model

    scorer = open_scorer(asked, progress, adaptable)
    recipe, model = scorer.recipe, scorer.model
    assert isinstance(recipe, WordAlignment)
    assert model
    recipe = replace(recipe, mask=scorer.mask)
    if isinstance(recipe, JudgedAlignment) and isinstance(model.vote, Cascade) and not scorer.judge:
        recipe = replace(recipe, judge=None)
        model = replace(model, vote=replace(model.vote, summary_width=0))
    return replace(scorer, recipe=recipe, model=model)
