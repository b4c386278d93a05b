"""Train paraspark's own recipe."""

from functools import partial

from paraspark.classifier.thresholds import Goal
from paraspark.classifier.validation import fit_calibrated
from paraspark.classifier.voters import fit_own_vote
from paraspark.settings import Settings
from paraspark.workflows import own_recipe
from paraspark.workflows.run import Outcome, Run, execute
from paraspark.workflows.training import Training, train

# The driver holds about 5 kB of features for each, and a few copies of them while it fits.
MAX_PAIRS = 100_000


def main(settings: Settings) -> None:
    execute(settings, _work, sample="spanish.csv")


def _work(run: Run) -> Outcome:
    s = run.settings
    recipe = own_recipe.OwnRecipe(s.language, s.mask)
    goal = Goal(s.target_precision, s.target_recall)
    training = Training(
        recipe=own_recipe.NAME,
        title="Training",
        options=recipe.options,
        limit=MAX_PAIRS,
        describe=recipe.describe,
        fit=partial(fit_calibrated, fitter=partial(fit_own_vote, seed=s.seed), goal=goal),
    )
    outcome = train(run, run.read_pairs(), training)
    for metric, wanted in (("precision", goal.precision), ("recall", goal.recall)):
        if wanted and (reached := outcome.metrics["results"][0][metric]) < wanted:
            run.progress.warn(f"Out of fold, {metric} is {reached:.3f}, short of {wanted:g}.")
    return outcome
