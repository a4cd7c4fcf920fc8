"""The forms of expression, by topic. `cases.py` explains their slots.

A topic has FORMS by the kind of their result, POOLS of its own, and WEIGHTS for the forms that deserve more draws.
Only a form under a kind that slots name is nested in others, so results with uncertain last digits go under "other".
"""

from differential.forms import aggregates, collections, dates, numbers, operators, statements, strings

TOPICS = {
    topic.__name__.rpartition(".")[2]: topic
    for topic in (statements, operators, numbers, dates, strings, collections, aggregates)
}
