"""The scan's SQL files."""

from tokscan._resources import sql_beside

statement = sql_beside(__file__)
