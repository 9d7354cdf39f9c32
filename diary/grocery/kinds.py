"""Deliveries as a kind of record."""

from typing import Any

from sqlalchemy import Connection, Row, false, select

from diary.kinds.kind import Kind
from diary.kinds.lines import Line
from diary.store.tables import grocery_deliveries


class Deliveries(Kind):
    name, noun, table = "delivery", "delivery", grocery_deliveries
    searchable, stamp = false(), "day"

    def find(self, conn: Connection, values: Line) -> Row[Any] | None:
        by = "order_id" if values["order_id"] else "starts"
        return conn.execute(select(self.table).where(self.table.c[by] == values[by]).limit(1)).first()
