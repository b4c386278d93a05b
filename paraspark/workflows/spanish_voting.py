"""Meque et al.'s method: back-translation, a similarity vector and a soft vote."""

from functools import partial

from paraspark.classifier.validation import fit_at_even_odds
from paraspark.classifier.voters import fit_papers_vote
from paraspark.errors import UserError
from paraspark.settings import Settings
from paraspark.workflows import papers_recipe
from paraspark.workflows.papers_recipe import PapersRecipe
from paraspark.workflows.run import Outcome, Run, execute
from paraspark.workflows.training import Training, train

# The paper's SVM takes time that grows with the square of the pairs.
MAX_PAIRS = 50_000


def main(settings: Settings) -> None:
    if not any(settings.vote_weights):
        raise UserError("--vote-weights must give some voter a weight above 0.")
    recipe = papers_recipe.for_training(settings)
    execute(settings, partial(_work, recipe=recipe), sample="spanish.csv")


def _work(run: Run, recipe: PapersRecipe) -> Outcome:
    given = run.read_pairs()
    if given.table.count > MAX_PAIRS:
        raise UserError(
            f"{given.table.count:,} pairs are past this job's limit of {MAX_PAIRS:,}. "
            "Give it a sample, or use the train job, which takes more."
        )
    recipe.check(run)
    fitter = partial(fit_papers_vote, weights=run.settings.vote_weights, seed=run.settings.seed)
    training = Training(
        recipe=papers_recipe.NAME,
        title="Spanish soft voting",
        options=recipe.options,
        limit=MAX_PAIRS,
        describe=recipe.describe,
        fit=partial(fit_at_even_odds, fitter=fitter),
        fit_tables=recipe.fit_tables,
        shown=recipe.featurizer.variants[1:],
    )
    return train(run, given, training)
