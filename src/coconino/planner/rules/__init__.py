"""Tree-to-tree rules. Each does one thing, and leaves alone what it cannot prove safe."""

from coconino.planner.rules.decorrelate import subqueries_to_joins
from coconino.planner.rules.lateral import laterals_to_joins
from coconino.planner.rules.place_conditions import place_conditions
from coconino.planner.rules.prune import prune_columns

# In the order in which they are applied. `drop_unread_srids` is applied apart, also to queries that have no join.
RULES = (laterals_to_joins, subqueries_to_joins, place_conditions, prune_columns)
