"""Hot, warm and cold. A tier is worked out from an entry's age when asked, unless a pin holds it."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import IntEnum
from typing import Self

from sqlalchemy import ColumnElement, case, func, select, union_all

from diary.home import Home
from diary.store.tables import entries


class Tier(IntEnum):
    HOT = 0
    WARM = 1
    COLD = 2


@dataclass(frozen=True)
class Ages:
    hot_after: datetime
    cold_before: datetime

    @classmethod
    def at_present(cls, home: Home) -> Self:
        now, config = home.clock(), home.config
        return cls(now - timedelta(config.tier_hot_days), now - timedelta(config.tier_warm_days))

    def tier(self, at: datetime, pinned_tier: Tier | None) -> Tier:
        if pinned_tier is not None:
            return pinned_tier
        return Tier.HOT if at > self.hot_after else Tier.COLD if at < self.cold_before else Tier.WARM

    def tier_column(self) -> ColumnElement[int]:
        by_age = case((entries.c.at > self.hot_after, 0), (entries.c.at < self.cold_before, 2), else_=1)
        return func.coalesce(entries.c.pinned_tier, by_age)

    def no_older_than(self, tier: Tier) -> ColumnElement[bool]:
        """For HOT or WARM. Two index ranges, so the cost follows the number of recent entries alone."""
        young = entries.c.at > self.hot_after if tier is Tier.HOT else entries.c.at >= self.cold_before
        aging = select(entries.c.id).where(young, entries.c.pinned_tier.is_(None))
        held = select(entries.c.id).where(entries.c.pinned_tier <= int(tier))
        return entries.c.id.in_(union_all(aging.correlate(None), held.correlate(None)))
