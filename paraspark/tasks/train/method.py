"""How a model is to be trained."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from paraspark.core.errors import UserError
from paraspark.core.progress import Progress
from paraspark.core.storage import Storage
from paraspark.engine.pairs import Pairs
from paraspark.legacy.recipes import JudgedAlignment, Recipe, WordAlignment
from paraspark.legacy.scorer import VoteScorer, choose_judge, open_model
from paraspark.legacy.v1.vote import Tables, Vote
from paraspark.legacy.v2.cascade import EVERY_PAIR, Cascade
from paraspark.model.folder import BUILT_IN, ModelFolder
from paraspark.model.network.files import NetworkFiles, prepare_network
from paraspark.model.opening import located
from paraspark.model.options import (
    BALANCED,
    DEFAULT_ENCODER,
    DEFAULT_JUDGE,
    FAST,
    NO_START,
    STARTING_MODEL,
    THOROUGH,
    EncoderOptions,
    ModelOptions,
)
from paraspark.tasks.train.cascades import GATE, fit_cascades
from paraspark.tasks.train.options import TrainingOptions
from paraspark.tasks.train.validation import Fitting, Goal, Learner, fit_nested
from paraspark.tasks.train.voters import fit_wide_vote

# The driver holds about 5 kB of features for each, and a few copies of them while it fits.
MAX_PAIRS = 100_000


@dataclass(frozen=True)
class Method:
    """How a recipe is trained.

    `fit_tables` gives, from the training pairs with their `fold`, tables for each fold left out and
    last those of all pairs. More than `limit` labelled pairs are sampled. The new model is compared
    with the `baseline`, which has its encoder, and which it may have `started_from`.
    """

    recipe: Recipe
    embedding: EncoderOptions
    limit: int
    fit: Fitting
    fit_tables: Callable[[Pairs], list[Tables]] = lambda _: [{}]
    goal: Goal = field(default_factory=Goal)
    judge: NetworkFiles | None = None
    effort: str = FAST
    baseline: VoteScorer | None = None
    started_from: str | None = None

    @property
    def is_adapting(self) -> bool:
        return self.started_from is not None

    def cuts(self, fitted: Mapping[str, float], threshold: float) -> dict[str, float]:
        """Before it deletes, the new model must be as sure as the starting one had to be, unless
        the user has set a target."""
        start = self.baseline.model if self.baseline and self.is_adapting else None
        kept = start.cuts if start and self.goal == Goal() else {}
        lowest = {"mine": threshold, f"mine {FAST}": fitted.get(FAST, threshold)}
        return {
            **fitted,
            **{name: max(kept[name], lowest[name]) for name in lowest if name in kept},
        }


def default_method(
    options: TrainingOptions, progress: Progress, storage: Storage, *, seed: int
) -> Method:
    goal, baseline = (
        Goal(options.target_precision, options.target_recall),
        _baseline(options, progress, storage),
    )
    recipe, judge, effort = _parts(options, baseline, progress)
    method = partial(Method, recipe, options.embedding, MAX_PAIRS, goal=goal, baseline=baseline)
    start = (
        baseline.model.vote
        if baseline and baseline.model and options.start_from != NO_START
        else None
    )
    name = baseline.name if baseline and start else None
    if isinstance(start, Vote):
        fit = partial(fit_nested, learner=Learner.starting_from(start), goal=goal)
        return method(fit, started_from=name)
    fit = partial(
        fit_cascades,
        fitter=partial(fit_wide_vote, seed=seed),
        goal=goal,
        gate=EVERY_PAIR if effort == THOROUGH else GATE,
        summary_width=judge.describe()["width"] if judge else 0,
        start=start,
    )
    return replace(method(fit, started_from=name), judge=judge, effort=effort)


def _baseline(options: TrainingOptions, progress: Progress, storage: Storage) -> VoteScorer | None:
    """The named starting model, or else the built-in one if it reads texts as the new one will."""
    name = None if options.start_from == NO_START else options.start_from
    embedding = options.embedding
    is_usual = (
        embedding.encoder in (None, DEFAULT_ENCODER, DEFAULT_ENCODER.partition("/")[2])
        and (embedding.precision != "float32" or embedding.device != "cpu")
        and options.judge in (None, DEFAULT_JUDGE)
    )
    if not (name or is_usual):
        if not options.start_from:
            progress.warn(
                f"Starting from nothing, which needs more labels: {STARTING_MODEL} goes with the "
                "default encoder, precision and judge."
            )
        return None
    effort = options.effort or (BALANCED if options.judge and not name else None)
    asked = ModelOptions(effort=effort, model=name, reading=options.reading, embedding=embedding)
    baseline = open_start(asked, progress, storage)
    if (
        options.judge
        and prepare_network(options.judge, models=embedding.models) != baseline.network
    ):
        raise UserError(
            f"--judge {options.judge} conflicts with {name}, which was not trained with it."
        )
    if name and name not in BUILT_IN:
        progress.warn(
            f"If {name} has seen any of these pairs, the figures of this run are too high. Then "
            "leave out --start-from, and train on all of your labels."
        )
    return baseline


def _parts(
    options: TrainingOptions, baseline: VoteScorer | None, progress: Progress
) -> tuple[Recipe, NetworkFiles | None, str]:
    if baseline:
        return baseline.recipe, baseline.network, baseline.effort
    judge, effort = None, options.effort or BALANCED
    if effort != FAST:
        name = options.judge or DEFAULT_JUDGE
        judge = choose_judge(name, progress, models=options.embedding.models)
    about = judge.describe() if judge else None
    recipe = JudgedAlignment(options.reading.language, options.reading.mask, about)
    return recipe, judge, effort


def open_start(asked: ModelOptions, progress: Progress, storage: Storage) -> VoteScorer:
    """At `--effort fast` it has lost its judge altogether, so a model made from it needs none."""
    with located(name := asked.model or STARTING_MODEL, storage) as path:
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
