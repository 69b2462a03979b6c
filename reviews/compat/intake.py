"""What an earlier release offered and we no longer use. Only the table of old names leads here."""

from records.snapshots.format.contract import Column
from reviews.intake.sheets import cells


def as_written(cell: str, column: Column, habits: cells.Conventions) -> object:
    return cells.parse_edited(cell, column, habits)


def as_exported(cell: str, column: Column, habits: cells.Conventions) -> object:
    return cells.parse_exported(cell, column, habits)
