"""What the agent's replies took, by the episode. The other roles are part of the benchmark."""

from callgauge.core.episode import Episode


class Spending:
    def __init__(self) -> None:
        self.episodes = 0
        self._dollars = self._seconds = 0.0
        self._is_priced = True

    def add(self, episode: Episode) -> None:
        """A prerequisite's usage is shared out among the episodes that are scored."""
        self.episodes += episode.is_scored
        if usage := episode.usage.get("agent"):
            self._seconds += usage.seconds
            if usage.cost is None or usage.unpriced:
                self._is_priced = False
            else:
                self._dollars += usage.cost

    @property
    def cost(self) -> float | None:
        """None unless every reply has a price, since a part would make the model look cheap."""
        return self._dollars / self.episodes if self._is_priced and self.seconds else None

    @property
    def seconds(self) -> float | None:
        """None for scripted replies, which take no time and cost nothing."""
        return self._seconds / self.episodes if self._seconds and self.episodes else None
