"""A vote that was adapted to a user's labels."""

from dataclasses import dataclass, field

from paraspark.legacy.v1.vote import Array, Features, Vote, Voter


@dataclass(frozen=True)
class CorrectedVote(Vote):
    """The `correction` has one linear layer, and is added to the calibrated log-odds."""

    correction: Voter = field(kw_only=True)

    def log_odds(self, features: Features) -> Array:
        return super().log_odds(features) + self.correction.log_odds(features)

    def as_voters(self) -> Vote:
        """For explanations, which average the voters' log-odds. The correction is half of that."""
        own = self.correction
        half = Voter(own.name, sum(v.weight for v in self.voters), own.layers, own.wide)
        return Vote([*self.voters, half], self.typical)
