"""What the agent's replies took, by the episode. The other roles are part of the benchmark."""

from msgspec import Struct

from callgauge.core.episode import Episode


class PerEpisode(Struct, frozen=True):
    cost: float | None = None
    """In US dollars. None unless every reply has a price, since a part would look cheap."""
    seconds: float | None = None
    """None for scripted replies, which take no time and cost nothing."""


class Spending:
    def __init__(self) -> None:
        self._episodes = 0
        self._dollars = self._seconds = 0.0
        self._is_priced = True

    def add(self, episode: Episode) -> None:
        """A prerequisite's usage is shared out among the scored episodes. An error's is not."""
        if episode.fault:
            return
        self._episodes += episode.is_scored
        if usage := episode.usage.get("agent"):
            self._seconds += usage.seconds
            if usage.cost is None or usage.unpriced:
                self._is_priced = False
            else:
                self._dollars += usage.cost

    def per_episode(self) -> PerEpisode:
        if not self._seconds or not self._episodes:
            return PerEpisode()
        cost = self._dollars / self._episodes if self._is_priced else None
        return PerEpisode(cost, self._seconds / self._episodes)
